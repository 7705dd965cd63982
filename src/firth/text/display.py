"""Lay out rows of names and numbers, for a terminal and for a notebook."""

from collections.abc import Container, Sequence
from html import escape

from rich.cells import cell_len

Grid = Sequence[Sequence[object]]

_MOST_HTML_ROWS = 200  # a notebook keeps its output, and stalls on more


def as_text(header: Sequence[object], rows: Grid, right: Container[int] = ()) -> str:
    """Return aligned columns, with numbers, and the columns in ``right``, to the right."""
    lines = [[_cell(value) for value in row] for row in (header, *rows)]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    flush = _flush_right(header, rows, right)

    def padded(text: str, width: int, right: bool) -> str:
        padding = " " * (width - cell_len(text))
        return padding + text if right else text + padding

    return "\n".join("  ".join(map(padded, line, widths, flush)).rstrip() for line in lines)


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


def printable(value: object) -> str:
    """Return a value as text, quoted and escaped if it holds a control character."""
    text = str(value)
    visible = text.replace("\u200c", "").replace("\u200d", "")  # joiners are part of a spelling
    return text if visible.isprintable() else repr(text)


def _flush_right(header: Sequence[object], rows: Grid, right: Container[int]) -> list[bool]:
    first = rows[0] if rows else header
    return [at in right or not isinstance(value, str) for at, value in enumerate(first)]


def _cell(value: object) -> str:
    return f"{value:.4f}" if isinstance(value, float) else printable(value)
