"""The options that take a command past memory, or past one machine."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Annotated, Any, NamedTuple

import typer

from firth.cli import models
from firth.cli.app import option
from firth.cli.options import MetricOption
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


class Site(NamedTuple):
    """Where a command keeps its corpus: in memory, on disk under a limit, or on a cluster."""

    memory: float | str | None = None
    client: Any = None

    @contextmanager
    def scratch(self) -> Iterator[Path | None]:
        """Give the ``to`` argument of a call that makes a corpus, which stays mapped afterwards."""
        if self.memory is None:
            yield None
            return
        from firth.formats.mapped_files import discard

        with NamedTemporaryFile(prefix="firth-", delete=False) as file:
            path = Path(file.name)
        try:
            yield path
        finally:
            discard(path)

    def matrix(self, path: str, space: models.AnySpace, metric: MetricOption) -> Any:
        """Have the cluster load a model's vectors, if they are what the metric compares."""
        from firth import dask
        from firth.spaces.space import compared_rows

        if compared_rows(space, metric) is not space.vectors:
            raise InvalidValueError(
                f"some terms of {path} weigh 0, and --metric {metric} would miss them under "
                "--scheduler; build the model with --weighting count"
            )
        return dask.Matrix.load(self.client, path)


IN_MEMORY = Site()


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
    def site(self) -> Iterator[Site]:
        """Connect to the scheduler, if there is one. Its matrix need not fit this machine."""
        if self.scheduler is None:
            yield Site(self.memory)
            return
        from firth.dask.tasks import connected
        from firth.engine.core.checks import installed_memory

        with connected(self.scheduler) as client:
            if not client.nthreads():
                note(f"waiting for a worker to join {self.scheduler}")
            yield Site(self.memory or min(installed_memory() / 2, 2**40), client)
