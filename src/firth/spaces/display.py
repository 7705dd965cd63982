"""Lay out rows of names and numbers, for a terminal and for a notebook."""

from collections.abc import Sequence
from html import escape

from rich.cells import cell_len

Grid = Sequence[Sequence[object]]

_MOST_HTML_ROWS = 200  # a notebook keeps its output, and stalls on more


def as_text(header: Sequence[object], rows: Grid) -> str:
    """Return aligned columns, with numbers to the right."""
    lines = [[_cell(value) for value in row] for row in (header, *rows)]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    numeric = _numeric_columns(header, rows)

    def padded(text: str, width: int, right: bool) -> str:
        padding = " " * (width - cell_len(text))
        return padding + text if right else text + padding

    return "\n".join("  ".join(map(padded, line, widths, numeric)).rstrip() for line in lines)


def as_html(header: Sequence[object], rows: Grid) -> str:
    """Return a table element in which all text is escaped."""
    sides = ["right" if numeric else "left" for numeric in _numeric_columns(header, rows)]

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


def _numeric_columns(header: Sequence[object], rows: Grid) -> list[bool]:
    return [not isinstance(value, str) for value in (rows[0] if rows else header)]


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.4f}"
    text = str(value)
    return text if text.isprintable() else repr(text)
