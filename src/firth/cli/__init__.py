"""The command line: it parses, calls and prints.

So that ``firth --help`` is quick, no module here imports NumPy or the library until a command runs.
"""

import gc
import signal
import sys
import traceback
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from importlib import import_module

import typer

from firth.cli.app import OPTION_NAMES, app, flag
from firth.cli.options import as_typed
from firth.cli.terminal import abandon_output, harmless, note
from firth.errors import Argument, FirthError, InputWarning

INTERRUPTED = 130  # as shells report SIGINT
MISTAKES = (FirthError, MemoryError, OSError, typer.TyperException)
"""What comes of unusable input or of the machine. Any other exception shows as a bug."""

# Each module adds its commands, which the help lists in this order.
for _module in ("start", "build", "ask", "bulk", "duplicates", "cleaning", "study", "exchange"):
    import_module(f"firth.cli.commands.{_module}")
_built = cache(typer.main.get_command)


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command, by default that of ``sys.argv``, and return its exit status."""
    if not (words := sys.argv[1:] if arguments is None else arguments):
        arguments = ["--help"]
    gc.set_threshold(50_000)  # at the usual 700, collecting takes a tenth of any compilation
    try:
        with warnings.catch_warnings(), _unwinding_on_signals():
            warnings.simplefilter("default", InputWarning)
            warnings.showwarning = lambda message, *_: note(describe(message))
            return _built(app).main(arguments, "firth", standalone_mode=False) or 0
    except KeyboardInterrupt:
        return INTERRUPTED
    except MISTAKES as error:
        if "--debug" in words:
            print(*map(harmless, traceback.format_exc().splitlines()), sep="\n", file=sys.stderr)
        note(describe(error))
        abandon_output()
        return getattr(error, "exit_code", 1)


@contextmanager
def _unwinding_on_signals() -> Iterator[None]:
    """Let ``kill`` and a closed terminal end a command as Ctrl-C does, without leaving files."""
    fatal = [each for each in signal.Signals if each.name in ("SIGTERM", "SIGHUP")]
    before = {}
    with suppress(ValueError):  # only the main thread hears signals
        for each in fatal:
            if signal.getsignal(each) == signal.SIG_DFL:  # nohup's choice stays
                before[each] = signal.signal(each, lambda number, _: sys.exit(128 + number))
    try:
        yield
    finally:
        for each, handler in before.items():
            signal.signal(each, handler)


def describe(error: Exception) -> str:
    """Put one of the `MISTAKES` into one line, in the terms of the command line."""
    if isinstance(error, typer.TyperException):
        message = " ".join(error.format_message().replace("Value error, ", "").split())
        context = getattr(error, "ctx", None)
        return f"{message} (see '{context.command_path} --help')" if context else message
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    message = error.spelled(_as_option) if isinstance(error, FirthError) else str(error)
    if isinstance(error, MemoryError):
        return f"out of memory: {message}".removesuffix(": ")
    return message


def _as_option(argument: Argument) -> str:
    if argument.name not in OPTION_NAMES:
        return str(argument)
    if isinstance(argument.value, bool):
        return flag(argument.name if argument.value else f"no_{argument.name}")
    return flag(argument.name) + ("" if argument.value is ... else f" {as_typed(argument.value)}")
