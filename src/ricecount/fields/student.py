"""Student's t, for 95% intervals. The base install has no SciPy."""

from typing import Any

import numpy as np

Z = 1.959964


def student_t(freedom: Any) -> Any:
    """The 97.5th percentile, of a number or an array. From 3 degrees of freedom, by the Cornish-Fisher expansion."""
    terms = (Z**3 + Z) / 4, (5 * Z**5 + 16 * Z**3 + 3 * Z) / 96, (3 * Z**7 + 19 * Z**5 + 17 * Z**3 - 15 * Z) / 384
    expansion = Z + sum(term / np.maximum(freedom, 3.0) ** power for power, term in enumerate(terms, 1))
    return np.where(freedom < 3, np.where(freedom < 2, 12.706, 4.303), expansion)[()]
