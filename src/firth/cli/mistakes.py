"""Put a user's mistake into one line, in the terms of the command line."""

from collections.abc import Iterable

import typer

from firth.cli.app import OPTION_NAMES
from firth.errors import Argument, FirthError

MISTAKES = (FirthError, MemoryError, OSError, typer.TyperException)
"""What comes of unusable input or of the machine. Any other exception shows as a bug."""


def describe(error: Exception) -> str:
    """Return the cause of one of the `MISTAKES`."""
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


def flag(name: str) -> str:
    """Spell an argument of the library as an option."""
    return "-k" if name == "k" else f"--{name.replace('_', '-')}"


def refuse(given: Iterable[str], reason: str) -> None:
    """Refuse the first of some options, if there are any."""
    for name in given:
        raise typer.BadParameter(f"{flag(name)} {reason}")


def _as_option(argument: Argument) -> str:
    if argument.name not in OPTION_NAMES:
        return str(argument)
    if isinstance(argument.value, bool):
        return flag(argument.name if argument.value else f"no_{argument.name}")
    return flag(argument.name) + ("" if argument.value is ... else f" {argument.value!r}")
