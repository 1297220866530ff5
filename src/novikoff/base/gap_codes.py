"""The numbers that people and instruments write in place of a missing one."""

import numpy as np

_ALL_NINES = [float(f"{'9' * whole}.{'9' * fraction}") for whole in range(2, 11) for fraction in range(4)]
_LIMITS_OF_INTEGERS = [float(2**bits - less) for bits in (7, 15, 31, 63) for less in (0, 1)]
_LIMITS_OF_UNSIGNED = [float(2**bits - 1) for bits in (8, 16, 32, 64)]
GAP_CODE_SIZES = np.array(sorted({*_ALL_NINES, *_LIMITS_OF_INTEGERS, *_LIMITS_OF_UNSIGNED}))  # a code may have a minus
