"""Pictures of spaces."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from scipy import sparse
from scipy.linalg import eigh

from firth.arrays import Array
from firth.engine.core.checks import check_kind
from firth.engine.core.rows import Name, Rows, Selection
from firth.engine.search.cosine import cosine
from firth.errors import InvalidValueError
from firth.pickling import public
from firth.plot import drawing
from firth.plot.drawing import MOST_TICKS, PLAIN, SLANTED, new_axes, remark, share, shortened
from firth.plot.excerpts import informative_columns, informative_rows
from firth.results.ranking import optional_k
from firth.results.records import Table
from firth.spaces.space import Space

_MOST_NUMBERS = 20  # rows or columns of a heat map that still shows its numbers
_FIRST_ROWS, _FIRST_COLUMNS = 8, 12
_ALL_COSINES, _SOME_COSINES = 50, 12  # by default all rows are drawn up to so many, and else some
_ALL_POINTS, _SOME_POINTS = 500, 50
_MOST_POINTS = 2000
_LABEL_GAPS = (4, 14, 26, 40)  # in points, between a dot and its label
_LABEL_SIDES = ((1, 0), (-1, 0), (0, 1), (0, -1), (1, 1), (-1, 1), (1, -1), (-1, -1))


@public
def heatmap(
    space: Space,
    rows: Selection | None = None,
    columns: Selection | None = None,
    *,
    ax: Axes | None = None,
) -> Axes:
    """Draw ``space.table(rows, columns)`` in colour, with its numbers if it is small.

    Args:
        space: A `WordSpace` or a `DocumentSpace`.
        rows: Words or documents. By default, the eight that weigh most in ``columns``; without
            those, the first documents, or common content words that resemble each other.
        columns: Contexts or terms; by default twelve that set the rows apart.

    Returns:
        The axes.

    Raises:
        KeyError: A name is unknown or ambiguous.
        ValueError: There are no rows or columns, or more than 100.

    >>> from firth import WordSpace
    >>> words = WordSpace([[3, 4, 0], [0, 4, 3]], ["cat", "dog"], ["milk", "pet", "bone"])
    >>> [label.get_text() for label in heatmap(words).get_yticklabels()]
    ['cat', 'dog']
    """
    down, across = _checked(space).row_names, space.column_names
    if sparse.issparse(space.vectors):
        chosen = None if columns is None else across.rows("columns", columns).tolist()
        ids = (
            informative_rows(space, chosen, _FIRST_ROWS)
            if rows is None
            else down.rows("rows", rows).tolist()
        )
        chosen = informative_columns(space, ids, _FIRST_COLUMNS) if chosen is None else chosen
        table = space.table(Rows(ids), Rows(chosen))
        ax = _draw_table(table, str(getattr(space, "weighting", None) or ""), ax)
    else:
        ax = _draw_table(table := space.table(rows, columns), "", ax)
    remark(
        ax,
        share(len(table.rows), len(down), down.noun) * (rows is None),
        share(len(table.columns), len(across), across.noun) * (columns is None),
    )
    return ax


@public
def similarities(space: Space, names: Selection | None = None, *, ax: Axes | None = None) -> Axes:
    """Draw a heat map of the cosines between words or documents.

    The diagonal is left blank, so that the colours are spent on the other cells.

    Args:
        space: A `WordSpace` or a `DocumentSpace`.
        names: The rows to compare, in this order; by default all, or of more than 50, twelve
            that are chosen as for `heatmap`.

    Returns:
        The axes.

    Raises:
        KeyError: A name is unknown or ambiguous.
        ValueError: There are fewer than 2 names, or more than 100.

    >>> from firth import WordSpace
    >>> words = WordSpace([[3, 4, 0], [0, 4, 3]], ["cat", "dog"], ["milk", "pet", "bone"])
    >>> [text.get_text() for text in similarities(words).texts]
    ['0.64', '0.64']
    """
    labels = _checked(space).row_names
    size = len(space) if len(space) <= _ALL_COSINES else _SOME_COSINES
    ids = (
        informative_rows(space, None, size)
        if names is None
        else labels.rows("names", names).tolist()
    )
    if not 2 <= len(ids) <= MOST_TICKS:
        raise InvalidValueError(f"a heat map takes 2 to {MOST_TICKS} names, not {len(ids):,}")
    cosines = np.array(cosine(space.vectors[ids], space.vectors[ids]), float)
    np.fill_diagonal(cosines, np.nan)
    listed = [labels.names[row] for row in ids]
    ax = _draw_table(Table(cosines, listed, listed), "cosine", ax, from_zero=False)
    if names is None:
        remark(ax, share(size, len(space), labels.noun))
    return ax


def _draw_table(table: Table, legend: str, ax: Axes | None, *, from_zero: bool = True) -> Axes:
    """Draw a heat map, in which NaN is a blank cell."""
    values, down, across = table.values, shortened(table.rows), shortened(table.columns)
    if not 1 <= min(values.shape) <= max(values.shape) <= MOST_TICKS:
        raise InvalidValueError(
            f"a heat map takes 1 to {MOST_TICKS} rows and columns, not {values.shape}"
        )
    numbered = max(values.shape) <= _MOST_NUMBERS
    cell_width, cell_height = (0.65, 0.42) if numbered else (0.2, 0.2)
    ax = ax or new_axes(
        1.5 + cell_width * len(across) + 0.085 * max(map(len, down)),
        0.8 + cell_height * len(down) + 0.06 * max(map(len, across)),
    )

    top, least = float(np.nanmax(np.abs(values))) or 1.0, float(np.nanmin(values))
    signed, floor = least < 0, 0 if from_zero or not 0 < least < top else least
    colours = "RdBu" if signed else "Blues"
    image = ax.imshow(values, colours, vmin=-top if signed else floor, vmax=top, aspect="auto")
    bar = ax.figure.colorbar(image, ax=ax)
    bar.set_label(legend, **PLAIN)
    fits = max(map(len, across)) <= (6 if numbered else 2)
    ax.set_xticks(range(len(across)), across, **(PLAIN if fits else SLANTED))
    ax.set_yticks(range(len(down)), down, **PLAIN)
    ax.tick_params(length=0)
    if numbered:
        form = "{:,.0f}" if (values % 1 == 0).all() or top >= 100 else "{:.2f}"
        for (row, column), value in np.ndenumerate(values):
            if np.isnan(value):
                continue
            is_dark = abs(value) > floor + 0.6 * (top - floor)
            ink = "white" if is_dark else "black" if value else "gray"
            text = form.format(value) if value else "0"
            ax.text(column, row, text, color=ink, size="small", ha="center", va="center")
    return ax


@public
def scatter(
    space: Space,
    names: Selection | Mapping[str, Selection] | None = None,
    *,
    ax: Axes | None = None,
) -> Axes:
    """Draw a map of words or documents, on which similar ones lie close.

    The axes are the first two principal components of the chosen vectors, each of unit length.

    Args:
        space: A `WordSpace` or a `DocumentSpace`.
        names: The rows to draw; by default all, or of more than 500, the first 50. A dictionary of
            lists gives each list a colour. Where the dots crowd, not all are named.

    Returns:
        The axes.

    Raises:
        KeyError: A name is unknown or ambiguous.
        ValueError: There are fewer than 2 rows, or more than 2,000.

    >>> from firth import WordSpace
    >>> words = WordSpace([[3, 4, 0], [0, 4, 3]], ["cat", "dog"], ["milk", "pet", "bone"])
    >>> scatter(words).get_xlabel()
    'first component, 100% of the variance'
    """
    labels = _checked(space).row_names
    if names is None:
        groups = {"": list(range(len(space) if len(space) <= _ALL_POINTS else _SOME_POINTS))}
    else:
        lists = names if isinstance(names, Mapping) else {"": names}
        groups = {title: labels.rows("names", group).tolist() for title, group in lists.items()}
    rows = [row for group in groups.values() for row in group]
    if not 2 <= len(rows) <= _MOST_POINTS:
        raise InvalidValueError(
            f"a map takes 2 to {_MOST_POINTS:,} {labels.noun}s, not {len(rows):,}"
        )
    points, shares = _principal_components(space.vectors[rows])

    ax = ax or new_axes(*((8, 6) if len(rows) <= _SOME_POINTS else (12, 9)))
    parts = np.split(points, np.cumsum([len(group) for group in groups.values()])[:-1])
    dots = [
        ax.scatter(part[:, 0], part[:, 1], s=22, color=colour, marker=marker, zorder=3)
        for part, (colour, marker) in zip(parts, drawing.group_styles(len(parts)), strict=True)
    ]
    ax.set(xticks=[], yticks=[])
    ax.set_xlabel(f"first component, {shares[0]:.0%} of the variance", usetex=False)
    ax.set_ylabel(f"second component, {shares[1]:.0%}", usetex=False)
    ax.set_aspect("equal", adjustable="datalim")
    ax.margins(0.12)
    if isinstance(names, Mapping):
        drawing.legend_beside(ax, dots, groups)
    drawn = share(len(rows), len(space), labels.noun) if names is None else ""
    remark(ax, drawn or " ")  # takes its room in the layout before the labels are placed
    placed = _place_labels(ax, points, shortened(labels.names[row] for row in rows))
    remark(ax, drawn, f"{placed:,} of the {len(rows):,} dots are named" * (placed < len(rows)))
    return ax


@public
def explain(space: Space, a: Name, b: Name, k: int = 10, *, ax: Axes | None = None) -> Axes:
    """Draw bars for the contexts or terms that add most to the cosine of two rows.

    Args:
        space: A sparse `WordSpace`, or a `DocumentSpace`.
        a: A word, or a document's name or row number.
        b: Another.
        k: How many bars to draw, at most.

    Returns:
        The axes.

    Raises:
        KeyError: A name is unknown or ambiguous.
        ValueError: The space is dense.

    >>> from firth import WordSpace
    >>> words = WordSpace([[3, 4, 0], [0, 4, 3]], ["cat", "dog"], ["milk", "pet", "bone"])
    >>> explain(words, "cat", "dog").get_title()
    'cat and dog: cosine 0.640'
    """
    whole, total = _checked(space).explain(a, b), space.similarity(a, b)
    parts = whole[: optional_k(k)]
    shares, noun = [part.score for part in parts], space.column_names.noun
    first, second = shortened(space.row_names.names[space.row_names.row(name)] for name in (a, b))

    ax = ax or new_axes(6.4, 1.4 + 0.3 * max(len(parts), 1))
    ax.bar_label(ax.barh(range(len(parts)), shares), fmt="{:#.2g}", padding=3, size="small")
    ax.set_yticks(range(len(parts)), shortened(part.name for part in parts), **PLAIN)
    gap = " " if len(first + second) < 30 else "\n"
    ax.set_title(f"{first} and{gap}{second}: cosine {total:.3f}", **PLAIN)
    drawn = share(len(parts), len(whole), noun) or "these"
    shown = f"part of the cosine; {drawn} add up to {sum(shares):.3f}"
    ax.set_xlabel(shown if parts else f"they share no {noun}")
    ax.margins(x=0.12)
    ax.set_ylim(max(len(parts), 1) - 0.4, -0.6)
    ax.tick_params(axis="y", length=0)
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def _checked(space: Space) -> Space:
    check_kind("space", space, Space, "a WordSpace or a DocumentSpace")
    return space


def _principal_components(vectors: Any) -> tuple[Array, Array]:
    """Return two coordinates for each row, scaled to unit length, and their shares of variance."""
    products = np.asarray(cosine(vectors, vectors), float)
    products -= products.mean(axis=0)
    products -= products.mean(axis=1, keepdims=True)
    values, axes = eigh(products, subset_by_index=(len(products) - 2, len(products) - 1))
    values, axes = np.where(values > 1e-6, values, 0)[::-1], axes[:, ::-1]
    signs = np.sign(axes[np.abs(axes).argmax(axis=0), [0, 1]])  # the same map on every machine
    return axes * signs * np.sqrt(values), values / max(products.trace(), 1e-6)


def _place_labels(ax: Axes, points: Array, labels: list[str]) -> int:
    """Put each label at the nearest place that covers nothing, and count those that find one."""
    figure: Any = ax.get_figure(root=True)
    figure.draw_without_rendering()  # settles the layout
    scale = 72 / figure.dpi
    dots, frame = ax.transData.transform(points) * scale, ax.bbox.extents * scale
    taken = np.hstack([dots - 2.5, dots + 2.5])  # boxes: left, bottom, right, top
    sides = np.tile(_LABEL_SIDES, (len(_LABEL_GAPS), 1))
    gaps = np.repeat(_LABEL_GAPS, len(_LABEL_SIDES))[:, None]
    for point, dot, label in zip(points, dots, labels, strict=True):
        text = ax.annotate(label, point, (0, 0), textcoords="offset points", **PLAIN)
        text.set(size="small", ha="center", va="center", in_layout=False)
        half = text.get_window_extent().size * scale / 2
        shifts = sides * (half + gaps / np.hypot(*sides.T)[:, None])
        boxes = np.hstack([dot + shifts - half, dot + shifts + half])
        covers = (boxes[:, None, :2] < taken[:, 2:]) & (boxes[:, None, 2:] > taken[:, :2])
        inside = ((boxes[:, :2] >= frame[:2]) & (boxes[:, 2:] <= frame[2:])).all(axis=1)
        free = np.flatnonzero(inside & ~np.any(covers.all(axis=2), axis=1))
        if not free.size:
            text.remove()
            continue
        best = free[0]
        text.set_position(shifts[best])
        taken = np.vstack([taken, boxes[best]])
        if best >= len(_LABEL_SIDES):
            line = {"arrowstyle": "-", "color": "0.6", "linewidth": 0.6, "shrinkA": 0}
            edge = shifts[best] - sides[best] * half
            ax.annotate("", point, edge, textcoords="offset points", arrowprops=line)
    return len(taken) - len(dots)
