"""Standard output, and what goes to standard error: notes and progress bars."""

import io
import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from typing import TypedDict

import typer

from firth.engine.core.progress_bar import ProgressBar

CLOSED_PIPE = 141  # as shells report SIGPIPE

_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def harmless(text: str) -> str:
    """Spell out the characters that would move the cursor, start an escape or reorder a line."""
    return _CONTROLS.sub(lambda control: repr(control[0])[1:-1], text)


def say(line: str = "") -> None:
    """Write one line to standard output."""
    write([harmless(line), "\n"])


def note(line: str) -> None:
    """Write one line to standard error."""
    print(f"firth: {harmless(line)}", file=sys.stderr)


def write(pieces: Iterable[str], *, data: bool = False) -> None:
    """Write to standard output. ``data`` is for programs, so it is UTF-8 and is not translated."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
        if data:
            sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace", newline="")
    try:
        sys.stdout.writelines(pieces)
        sys.stdout.flush()
    except BrokenPipeError:
        abandon_output()
        raise typer.Exit(CLOSED_PIPE) from None
    except OSError as error:
        raise OSError(error.errno, error.strerror, "standard output") from None


def abandon_output() -> None:
    """Drop output that cannot be written, or Python would complain of it again as it exits."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


class Work(TypedDict):
    """The keywords that heavy calls share."""

    threads: int | None
    progress: Callable[[int, int], object] | None


@contextmanager
def stage(title: str, threads: int | None = None) -> Iterator[Work]:
    """Show a bar while some work runs, on a terminal only."""
    with ProgressBar(title) if sys.stderr.isatty() else nullcontext() as bar:
        yield Work(threads=threads, progress=bar)
