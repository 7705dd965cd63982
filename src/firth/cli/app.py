"""The application, and the decorator that adds a command to it."""

import inspect
from collections.abc import Callable, Iterable, Iterator, Mapping
from copy import copy
from dataclasses import is_dataclass
from inspect import Parameter
from pathlib import Path
from typing import Annotated, Any, TypeVar, get_args, is_typeddict

import typer
from typer.core import TyperCommand, TyperGroup
from typer.models import OptionInfo

import firth

Function = TypeVar("Function", bound=Callable[..., None])

_METAVARS = {bool: "", int: "N", float: "X", Path: "FILE"}
OPTION_NAMES: set[str] = set()
"""The parameters of all commands, spelled as in the library."""


class _PlainHelp:
    """Shows ``--help`` as the flag that it is, where Typer would write ``<bool>`` beside it."""

    def get_help_option(self, ctx: Any) -> Any:
        option = super().get_help_option(ctx)  # type: ignore[misc]
        option.metavar = ""
        return option


class _Command(_PlainHelp, TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """Give ``--within`` all the files that follow it, as a shell's glob leaves them."""
        spread: list[str] = []
        for word in args:
            follows = spread[-2:-1] == ["--within"] and not word.startswith("-")
            spread += ["--within", word] if follows else [word]
        return super().parse_args(ctx, spread)


class _Commands(_PlainHelp, TyperGroup):
    pass


app = typer.Typer(
    cls=_Commands, add_completion=False, context_settings={"help_option_names": ["-h", "--help"]}
)


def option(help: str, *names: str, **settings: Any) -> Any:
    """Declare an option. ``show_default`` may spell out the library's default."""
    return typer.Option(*names, help=help, **settings)


def flag(name: str) -> str:
    """Spell an argument of the library as an option."""
    return "-k" if name == "k" else f"--{name.replace('_', '-')}"


def refuse(given: Iterable[str], reason: str) -> None:
    """Refuse the first of some options, if there are any."""
    for name in given:
        raise typer.BadParameter(f"{flag(name)} {reason}")


def _show_version(wanted: bool) -> None:
    if wanted:
        typer.echo(f"firth {firth.__version__}")
        raise typer.Exit


Debug = Annotated[bool, option("Show a traceback with an error.", "--debug", metavar="")]
"""`firth.cli.main` looks for it, since the parsing itself may fail."""
Version = Annotated[
    bool,
    option("Show the version.", "--version", callback=_show_version, is_eager=True, metavar=""),
]


@app.callback()
def _firth(version: Version = False, debug: Debug = False) -> None:
    """Count vectors from text: similar words, search, collocations and near-duplicates."""


def subcommands(name: str, help: str, panel: str) -> typer.Typer:
    """Add a command, such as ``export``, that only leads to others."""
    parent = typer.Typer(cls=_Commands, help=help)
    app.add_typer(parent, name=name, rich_help_panel=panel)
    return parent


def command(
    panel: str, parent: typer.Typer = app, name: str | None = None
) -> Callable[[Function], Function]:
    """Add a function as a command, under a heading of the help.

    A parameter whose type is a ``TypedDict`` or a dataclass stands for a group of options, one for
    each field, so what commands share is declared once. A ``TypedDict`` holds keywords of one call
    of the library, and only those that the user gave: the defaults are the library's alone.
    """

    def add(function: Function) -> Function:
        debug = Parameter("debug", Parameter.KEYWORD_ONLY, default=False, annotation=Debug)
        flat = {each.name: _completed(each) for each in [*_flattened(function), debug]}

        def call(**values: object) -> None:
            _called(function, values)

        call.__signature__ = inspect.Signature(list(flat.values()))  # type: ignore[attr-defined]
        call.__annotations__ = {each.name: each.annotation for each in flat.values()}
        OPTION_NAMES.update(flat)
        help = inspect.getdoc(function)
        parent.command(name or function.__name__, cls=_Command, help=help, rich_help_panel=panel)(
            call
        )
        return function

    return add


def _flattened(group: Any) -> Iterator[Parameter]:
    if is_typeddict(group):
        for name, kind in group.__annotations__.items():
            yield Parameter(name, Parameter.KEYWORD_ONLY, default=None, annotation=kind)
        return
    for each in inspect.signature(group).parameters.values():
        if _is_group(each.annotation):
            yield from _flattened(each.annotation)
        else:
            yield each.replace(kind=Parameter.KEYWORD_ONLY)


def _completed(parameter: Parameter) -> Parameter:
    """Work out from an option's type what its declaration leaves unsaid."""
    kind, declared = get_args(parameter.annotation)
    if not isinstance(declared := copy(declared), OptionInfo):
        return parameter
    kinds = (kind, *get_args(kind))
    if declared.metavar is None:
        declared.metavar = next((_METAVARS[each] for each in kinds if each in _METAVARS), "NAME")
    if bool in kinds and declared.default is ...:
        declared.default = flag(parameter.name)  # which spares it a twin that starts with --no-
    if Any in kinds and declared.parser is None:
        declared.parser = str
    return parameter.replace(annotation=Annotated[kind, declared])


def _called(group: Any, values: Mapping[str, object]) -> object:
    if is_typeddict(group):
        return {name: values[name] for name in group.__annotations__ if values[name] is not None}
    return group(
        **{
            name: _called(each.annotation, values) if _is_group(each.annotation) else values[name]
            for name, each in inspect.signature(group).parameters.items()
        }
    )


def _is_group(kind: object) -> bool:
    return is_typeddict(kind) or is_dataclass(kind)
