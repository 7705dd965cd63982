"""The options that take a command past memory, or past one machine."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Annotated

import typer

from firth.cli.app import option
from firth.cli.sites import Site
from firth.cli.terminal import note
from firth.errors import InvalidValueError

_PANEL = "Large corpora"


def _size(text: str) -> str:
    from firth.engine.core.memory import parse_memory

    try:
        parse_memory(text, "it")
    except InvalidValueError as error:
        raise typer.BadParameter(str(error)) from None
    return text


Memory = Annotated[
    str | None,
    option(
        "Work in so much memory, such as 2GB, and in files under TMPDIR.",
        metavar="SIZE",
        parser=_size,
        rich_help_panel=_PANEL,
    ),
]


@dataclass
class Scale:
    """The options that choose a `Site`."""

    memory: Memory = None
    scheduler: Annotated[
        str | None,
        option(
            "Work on a Dask cluster that sees the same files.",
            metavar="ADDRESS",
            rich_help_panel=_PANEL,
        ),
    ] = None

    @contextmanager
    def site(self, local_only: Mapping[str, object], model: str | None = None) -> Iterator[Site]:
        """Connect to the scheduler, if there is one. Its matrix need not fit this machine.

        ``local_only`` has the arguments that a cluster cannot take, as the user spells them.
        """
        if self.scheduler is None:
            yield Site(self.memory)
            return
        for name in filter(local_only.get, local_only):
            raise typer.BadParameter(f"--scheduler cannot go with {name}")
        from firth.cli.cluster import Cluster
        from firth.dask.tasks import connected
        from firth.engine.core.checks import installed_memory

        with connected(self.scheduler) as client:
            if not client.nthreads():
                note(f"waiting for a worker to join {self.scheduler}")
            memory = self.memory or min(installed_memory() / 2, 2**40)
            yield Cluster(memory, client=client, model=model)
