"""Put an error into one line, in the terms of the command line."""

import re

import typer

from firth.cli.app import OPTION_NAMES

MISTAKES = (
    typer.TyperException,
    ImportError,
    KeyError,
    MemoryError,
    OSError,
    TypeError,
    ValueError,
)
"""What the library and the parser raise for input that they cannot use."""

# The ways in which the library names an argument. What stands in quotes is the user's own text.
_MENTION = re.compile(
    r"""(?<!\w)(['"]).*?\1
    | (?:the\ )?(\w+)\ option\b
    | (?<!\S)(\w+)=(?!\S*/)
    | ^(\w+)(?=\ (?:must|needs|has\ no\ effect)\b|,\ as\ a\ share|\ ')""",
    re.VERBOSE,
)


def describe(error: Exception) -> str:
    """Return the cause of one of the `MISTAKES`."""
    if isinstance(error, typer.TyperException):
        message = " ".join(error.format_message().replace("Value error, ", "").split())
        context = getattr(error, "ctx", None)
        return f"{message} (see '{context.command_path} --help')" if context else message
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    if isinstance(error, MemoryError):
        return f"out of memory: {error}".removesuffix(": ")
    return _MENTION.sub(_as_flag, str(error.args[0] if isinstance(error, KeyError) else error))


def flag(name: str) -> str:
    """Spell an argument of the library as an option."""
    return "-k" if name == "k" else f"--{name.replace('_', '-')}"


def _as_flag(mention: re.Match[str]) -> str:
    name = mention[2] or mention[3] or mention[4]
    return flag(name) + " " * bool(mention[3]) if name in OPTION_NAMES else mention[0]
