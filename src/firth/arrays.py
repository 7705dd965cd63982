"""The type of a NumPy array, and the form in which arrays are handed on."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]


def frozen(array: Array) -> Array:
    """Return a contiguous read-only view, so that a kernel compiles once for all its inputs."""
    view = np.asarray(array, order="C")
    view = view.view() if view.flags.aligned else view.copy()
    view.setflags(write=False)
    return view
