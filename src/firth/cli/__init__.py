"""The command line: it parses, calls and prints.

So that ``firth --help`` is quick, no module here imports NumPy or the library until a command runs.
"""

import gc
import sys
import traceback
import warnings
from collections.abc import Sequence
from importlib import import_module

import typer

from firth.cli.app import Invocation, app
from firth.cli.mistakes import MISTAKES, describe
from firth.cli.terminal import abandon_output, harmless, note
from firth.errors import InputWarning

INTERRUPTED = 130  # as shells report SIGINT

# Each module adds its commands, which the help lists in this order.
for _module in ("start", "build", "ask", "bulk", "duplicates", "study", "exchange"):
    import_module(f"firth.cli.commands.{_module}")


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command, by default that of ``sys.argv``, and return its exit status."""
    if not (sys.argv[1:] if arguments is None else arguments):
        arguments = ["--help"]
    gc.set_threshold(50_000)  # at the usual 700, collecting takes a tenth of any compilation
    run, root = Invocation(), typer.main.get_command(app)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("default", InputWarning)
            warnings.showwarning = lambda message, *_: note(describe(message))
            return root.main(arguments, "firth", standalone_mode=False, obj=run) or 0
    except KeyboardInterrupt:
        return INTERRUPTED
    except MISTAKES as error:
        if run.debug:
            print(*map(harmless, traceback.format_exc().splitlines()), sep="\n", file=sys.stderr)
        note(describe(error))
        abandon_output()
        return getattr(error, "exit_code", 1)
