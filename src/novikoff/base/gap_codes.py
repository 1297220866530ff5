"""The numbers that people write in place of a missing one."""

import numpy as np

ALL_NINES = np.array([float(f"{'9' * whole}.{'9' * fraction}") for whole in range(2, 11) for fraction in range(4)])
