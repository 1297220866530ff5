"""Questions about a model or its rows: folds, metrics, calibration, explanations and suspect labels."""
