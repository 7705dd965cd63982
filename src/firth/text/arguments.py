"""Checks on arguments that hold text."""

import os
from collections.abc import Iterable
from typing import Any, NoReturn

from firth.engine.core.checks import check_iterable
from firth.engine.core.columns import as_list
from firth.errors import Argument, InvalidTypeError
from firth.messages import excerpt


def strings(name: str, values: Iterable[Any]) -> list[str]:
    """Return an argument as a new list of plain strings."""
    check_iterable(name, values, "strings")
    listed = as_list(values)
    if set(map(type, listed)) <= {str}:
        return listed
    listed = [value.as_py() if hasattr(value, "as_py") else value for value in listed]  # Arrow's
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
