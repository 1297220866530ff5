"""Every update of a run, open to view.

Training only logs each update's row, classes and step. Weights, α and losses are running sums of that log,
worked out when asked for, so a run of millions of updates stays small.
"""

from novikoff.training.trace.recorder import Recorder
from novikoff.training.trace.tables import Trace

__all__ = ["Recorder", "Trace"]
