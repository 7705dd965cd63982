"""Checks on arguments that hold text."""

import inspect
import os
import warnings
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NoReturn

from firth.errors import Argument, InputWarning, InvalidTypeError


def check_iterable(name: str, value: object, items: str) -> None:
    """Refuse what is not iterable, and what would be iterated in a way that nobody means."""
    if isinstance(value, str):
        raise InvalidTypeError(
            Argument(name), f" must be a list of {items}, not one string; write [{excerpt(value)}]"
        )
    if isinstance(value, Mapping) or hasattr(value, "columns"):
        raise InvalidTypeError(
            Argument(name),
            f" must be a list of {items}, not a {type(value).__name__}; pass the keys, the"
            " values or the column that you mean",
        )
    has_items = isinstance(value, Iterable) or hasattr(value, "__getitem__")
    if isinstance(value, bytes) or not has_items or getattr(value, "ndim", None) == 0:
        raise InvalidTypeError(Argument(name), f" must be a list of {items}, not {excerpt(value)}")


def strings(name: str, values: Iterable[Any]) -> list[str]:
    """Return an argument as a new list of plain strings."""
    check_iterable(name, values, "strings")
    listed = list(values)
    if set(map(type, listed)) <= {str}:
        return listed
    for position, value in enumerate(listed):
        if not isinstance(value, str):
            refuse_item(name, position, value)
    return list(map(str.__str__, listed))


def refuse_item(name: str, position: int, value: object) -> NoReturn:
    """Raise for an item that should have been a string."""
    fix = "decode it first" if isinstance(value, bytes) else 'write "" for a missing text'
    if isinstance(value, list | tuple):
        fix = "Corpus.from_tokens takes lists of tokens"
    elif isinstance(value, os.PathLike):
        fix = "Corpus.from_files reads files"
    raise InvalidTypeError(
        Argument(name), f" must hold strings, but position {position} holds {excerpt(value)}; {fix}"
    )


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
