"""Put values into the words of an error or a warning."""

import inspect
import warnings
from collections.abc import Sequence

from firth.errors import Argument, InputWarning


def counted(number: int, noun: str) -> str:
    """Return a phrase such as ``1 word`` or ``2,048 words``."""
    return f"{number:,} {noun}{'s' * (number != 1)}"


def excerpt(value: object) -> str:
    """Return a ``repr`` that is short enough for a message."""
    shown = repr(value[:60] if isinstance(value, str | bytes) else value)
    return shown if len(shown) <= 50 else f"{shown[:46]}...{shown[-1]}"


def excerpts(values: Sequence[object], most: int = 8) -> str:
    """List the first few values for a message, and count the others."""
    more = f" and {len(values) - most:,} more" if len(values) > most else ""
    return ", ".join(map(excerpt, values[:most])) + more


def warn(*parts: str | Argument) -> None:
    """Issue an `InputWarning`, at the line that called firth."""
    frame, level = inspect.currentframe(), 1
    while frame is not None and frame.f_globals.get("__name__", "").startswith("firth."):
        frame, level = frame.f_back, level + 1
    warnings.warn(InputWarning(*parts), stacklevel=level)
