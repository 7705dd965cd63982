"""What all the pictures share."""

from collections.abc import Hashable, Iterable, Sequence
from itertools import cycle
from typing import Literal, TypedDict

import numpy as np
from matplotlib import colormaps, pyplot
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.typing import ColorType

from firth.messages import counted
from firth.results.display import printable


class TextStyle(TypedDict, total=False):
    """Properties of matplotlib's ``Text``."""

    parse_math: bool
    usetex: bool
    rotation: float
    rotation_mode: Literal["anchor"]
    ha: Literal["right"]


PLAIN = TextStyle(parse_math=False, usetex=False)
SLANTED = TextStyle(**PLAIN, rotation=45, rotation_mode="anchor", ha="right")
MOST_TICKS = 100
_LONGEST_LABEL = 40  # in characters
_MARKERS = "os^DvPX<*>p"
_LEGEND_ROWS = 25


def new_axes(width: float, height: float) -> Axes:
    """Open a figure of so many inches."""
    return pyplot.subplots(figsize=(width, height), layout="constrained")[1]


def shortened(names: Iterable[Hashable]) -> list[str]:
    """Return names as text that fits beside an axis. Long ones mostly differ at their ends."""
    half = _LONGEST_LABEL // 2
    texts = map(printable, names)
    return [t if len(t) <= _LONGEST_LABEL else f"{t[:half]}…{t[1 - half :]}" for t in texts]


def share(drawn: int, total: int, noun: str) -> str:
    """Return a phrase such as ``12 of 26 documents``, or nothing if all are drawn."""
    return f"{drawn:,} of {counted(total, noun)}" if drawn < total else ""


def remark(ax: Axes, *phrases: str) -> None:
    """Say what a picture leaves out."""
    if text := "; ".join(filter(None, phrases)):
        ax.set_title(text, loc="right", size="small", color="0.35", **PLAIN)


def group_styles(size: int) -> list[tuple[ColorType, str]]:
    """Return a colour and a marker for each group. Past the usual colours, the markers vary too."""
    colours = pyplot.rcParams["axes.prop_cycle"].by_key().get("color", [])
    if size <= len(set(colours)):
        return [(colour, "o") for colour in dict.fromkeys(colours)][:size]
    spread = colormaps["turbo"](np.linspace(0.02, 0.98, size)).tolist()
    return list(zip(map(tuple, spread), cycle(_MARKERS)))


def legend_beside(ax: Axes, handles: Sequence[Artist], titles: Iterable[Hashable]) -> None:
    """Name the groups, to the right of the axes."""
    columns = -(-len(handles) // _LEGEND_ROWS)
    legend = ax.legend(
        handles,
        shortened(titles),
        loc="upper left",
        bbox_to_anchor=(1, 1),
        ncols=columns,
        frameon=False,
    )
    pyplot.setp(legend.get_texts(), **PLAIN)
