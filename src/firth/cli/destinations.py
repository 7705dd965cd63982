"""Refuse, before any long work, a file that cannot be written or must not be replaced."""

import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from firth.errors import InvalidValueError


def check_export(path: Path, inputs: Iterable[str | None]) -> None:
    """Check a file that a command will write, given all the files and folders that it reads."""
    from firth.formats.atomic import check_destination

    if str(path) == "-":
        raise InvalidValueError("the output must be a file, and cannot be -")
    if path.is_file() or path.is_dir() or not path.exists():  # a device or a pipe needs no folder
        check_destination(path)
    if path.is_file() and any(os.path.samestat(each, path.stat()) for each in _files(inputs)):
        raise InvalidValueError(f"{path} is one of the inputs; write to another file")


def check_model(path: Path, inputs: Iterable[str | None]) -> None:
    """Like `check_export`, and also spare the first of the texts in ``-o *.txt``."""
    from firth.formats.archive import is_model

    check_export(path, inputs)
    if path.exists() and not path.is_file():
        raise InvalidValueError(f"a model must be a file, and {path} is a pipe or a device")
    if path.exists() and path.stat().st_size and not is_model(path):
        raise InvalidValueError(
            f"{path} is not a file that firth saved; remove it, or write to another"
        )


def _files(inputs: Iterable[str | None]) -> Iterator[os.stat_result]:
    from firth.text.io.folders import sources_of

    present = [name for name in inputs if name and (name == "-" or Path(name).exists())]
    for source in sources_of(present, None) if present else []:
        with suppress(OSError):  # the reading will report it
            yield source.path.stat() if source.path else os.fstat(sys.stdin.fileno())
