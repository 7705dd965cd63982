"""What all the pictures share."""

from collections.abc import Iterable
from typing import Any

from firth.errors import MissingPackageError
from firth.results.display import printable
from firth.results.ranking import Name

try:
    from matplotlib import pyplot as pyplot
    from matplotlib.axes import Axes as Axes
except ModuleNotFoundError as error:
    raise MissingPackageError(
        "firth.plot needs matplotlib: pip install matplotlib", error.name
    ) from error

PLAIN: dict[str, Any] = {"parse_math": False, "usetex": False}
SLANTED: dict[str, Any] = {"rotation": 45, "rotation_mode": "anchor", "ha": "right"}
_LONGEST_LABEL = 40  # in characters
MOST_TICKS = 100


def new_axes(width: float, height: float) -> Axes:
    """Open a figure of so many inches."""
    return pyplot.subplots(figsize=(width, height), layout="constrained")[1]


def shortened(names: Iterable[Name]) -> list[str]:
    """Return names as text that fits beside an axis."""
    texts = map(printable, names)
    return [t if len(t) <= _LONGEST_LABEL else f"{t[: _LONGEST_LABEL - 1]}…" for t in texts]
