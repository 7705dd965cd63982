"""The options that take a command past memory, or past one machine."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Annotated, Any, NamedTuple

import typer

from firth.cli.options import option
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
        panel=_PANEL,
    ),
]


class Site(NamedTuple):
    """Where a command keeps its corpus: in memory, on disk under a limit, or on a cluster."""

    memory: float | str | None = None
    client: Any = None

    def make(self, method: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
        """Call a method that makes a corpus, with the options that put it here."""
        if self.client is not None:
            del options["threads"]  # the workers have their own
        elif self.memory is not None:
            from firth.formats.mapped_files import discard

            with NamedTemporaryFile(prefix="firth-", delete=False) as file:
                path = Path(file.name)
            try:
                return method(*arguments, **options, to=path)  # stays mapped
            finally:
                discard(path)
        return method(*arguments, **options)


IN_MEMORY = Site()


@dataclass
class Scale:
    """The options that choose a `Site`."""

    memory: Memory = None
    scheduler: Annotated[
        str | None,
        option("Work on a Dask cluster that sees the same files.", metavar="ADDRESS", panel=_PANEL),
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
