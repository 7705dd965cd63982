"""Compile ahead of time."""

import firth
from firth.cli.app import command
from firth.cli.options import Threads
from firth.cli.terminal import stage


@command("Start here")
def compile(*, threads: Threads = None) -> None:
    """Compile every kernel now, so that no later command or call waits for one."""
    with stage("Compiling") as progress:
        firth.compile(threads=threads, progress=progress)
