"""The application, and the decorator that adds a command to it."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any, TypeVar

import typer
from typer.core import TyperCommand, TyperGroup

import firth

Function = TypeVar("Function", bound=Callable[..., None])


class _PlainHelp:
    """Shows ``--help`` as the flag that it is, where Typer would write ``<bool>`` beside it."""

    def get_help_option(self, ctx: Any) -> Any:
        option = super().get_help_option(ctx)  # type: ignore[misc]
        option.metavar = ""
        return option


class Command(_PlainHelp, TyperCommand):
    """A command."""


class Commands(_PlainHelp, TyperGroup):
    """A group of commands."""


@dataclass
class Run:
    """What `firth.cli.main` needs to know of the options, once a command has failed."""

    debug: bool = False


def _set_debug(context: typer.Context, wanted: bool) -> None:
    context.ensure_object(Run).debug |= wanted


Debug = Annotated[
    bool,
    typer.Option(
        "--debug",
        callback=_set_debug,
        is_eager=True,
        metavar="",
        help="Show a traceback with an error.",
    ),
]

app = typer.Typer(
    cls=Commands, add_completion=False, context_settings={"help_option_names": ["-h", "--help"]}
)

OPTION_NAMES: set[str] = set()
"""The parameters of all commands, spelled as in the library."""


def command(panel: str, parent: typer.Typer = app) -> Callable[[Function], Function]:
    """Add a function as a command, under a heading of the help.

    A parameter whose type is a dataclass stands for a group of options, one for each field, and
    the function receives an instance. So options that commands share are declared once.
    """

    def add(function: Function) -> Function:
        declared = inspect.signature(function).parameters
        members = {
            name: inspect.signature(parameter.annotation).parameters
            for name, parameter in declared.items()
            if hasattr(parameter.annotation, "__dataclass_fields__")
        }
        flat = [
            member.replace(kind=member.KEYWORD_ONLY)
            for name, parameter in declared.items()
            for member in members.get(name, {name: parameter}).values()
        ]
        flat.append(
            inspect.Parameter(
                "debug", inspect.Parameter.KEYWORD_ONLY, default=False, annotation=Debug
            )
        )

        def call(debug: bool, **values: Any) -> None:
            for name, fields in members.items():
                group = declared[name].annotation
                values[name] = group(**{field: values.pop(field) for field in fields})
            function(**values)

        call.__signature__ = inspect.Signature(flat)  # type: ignore[attr-defined]
        call.__annotations__ = {parameter.name: parameter.annotation for parameter in flat}
        OPTION_NAMES.update(call.__annotations__)
        parent.command(
            function.__name__, cls=Command, help=inspect.getdoc(function), rich_help_panel=panel
        )(call)
        return function

    return add


def _show_version(wanted: bool) -> None:
    if wanted:
        typer.echo(f"firth {firth.__version__}")
        raise typer.Exit


@app.callback()
def _firth(
    version: Annotated[
        bool,
        typer.Option(
            "--version", callback=_show_version, is_eager=True, metavar="", help="Show the version."
        ),
    ] = False,
    debug: Debug = False,
) -> None:
    """Count vectors from text: similar words, search, collocations and near-duplicates."""
