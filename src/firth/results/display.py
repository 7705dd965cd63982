"""Spell values, and lay out rows of them, for a terminal and for a notebook."""

from collections.abc import Container, Sequence
from html import escape
from numbers import Number

from rich.cells import cell_len

Grid = Sequence[Sequence[object]]

_MOST_HTML_ROWS = 200  # a notebook keeps its output, and stalls on more
_NARROW = 80  # a cell of at most so many characters is never an outlier


def as_text(header: Sequence[object], rows: Grid, right: Container[int] = ()) -> str:
    """Return aligned columns, with numbers, and the columns in ``right``, to the right."""
    columns = map(_aligned, zip(header, *rows, strict=True), _flush_right(header, rows, right))
    return "\n".join("  ".join(line).rstrip() for line in zip(*columns, strict=True))


def as_html(header: Sequence[object], rows: Grid, right: Container[int] = ()) -> str:
    """Return a table element in which all text is escaped."""
    sides = ["right" if flush else "left" for flush in _flush_right(header, rows, right)]

    def line(tag: str, row: Sequence[object]) -> str:
        cells = (
            f'<{tag} style="text-align: {side}">{escape(_cell(value))}</{tag}>'
            for side, value in zip(sides, row, strict=True)
        )
        return f"<tr>{''.join(cells)}</tr>"

    body = "".join(line("td", row) for row in rows[:_MOST_HTML_ROWS])
    hidden = len(rows) - _MOST_HTML_ROWS
    note = f"<p>and {hidden:,} more</p>" if hidden > 0 else ""
    return f"<table><thead>{line('th', header)}</thead><tbody>{body}</tbody></table>{note}"


def spelled(value: object) -> str:
    """Return a name or a label as text, and a date or a time in the form of ISO 8601."""
    return str(value.isoformat() if hasattr(value, "isoformat") else value)


def printable(value: object) -> str:
    """Return a value as text, quoted and escaped if it holds a control character."""
    text = value if type(value) is str else spelled(value)
    visible = text.replace("\u200c", "").replace("\u200d", "")  # joiners are part of a spelling
    return text if visible.isprintable() else repr(text)


def _aligned(column: Sequence[object], right: bool) -> list[str]:
    """Pad cells to one width. One that is far wider than most sticks out, and sets no width."""
    cells = list(map(_cell, column))
    widths = list(map(len if "".join(cells).isascii() else cell_len, cells))
    most, pad = max(widths), str.rjust if right else str.ljust
    if most > _NARROW:
        limit = max(_NARROW, 3 * sorted(widths)[len(widths) // 2])
        most = max(width for width in widths if width <= limit)
    return [pad(cell, len(cell) + most - width) for cell, width in zip(cells, widths, strict=True)]


def _flush_right(header: Sequence[object], rows: Grid, right: Container[int]) -> list[bool]:
    first = rows[0] if rows else header
    return [at in right or isinstance(value, Number | None) for at, value in enumerate(first)]


def _cell(value: object) -> str:
    return f"{value:.4f}" if isinstance(value, float) else printable(value)
