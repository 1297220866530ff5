"""What training rows tell about their columns: the kind of each, and the classes."""
