"""The options of a run."""

import math
from pathlib import Path

import pytest
from threadpoolctl import threadpool_limits

from bench.run import SCALES, Run
from firth.kernels.compiler.interpreter import stop_interpreting

stop_interpreting()  # so that one call compiles all that the next will need

collect_ignore = ["past_memory.py", "quality.py"]  # scripts with commands of their own


def pytest_addoption(parser):
    add = parser.getgroup("firth's benchmarks").addoption
    add("--size", choices=SCALES, default="quick", help="tiny only checks answers (default: quick)")
    add("--text", type=Path, help="a UTF-8 file of one document a line (default: a Zipf corpus)")
    add("--embeddings", type=Path, help="a .npy file of dense rows (default: the words' SVD)")
    add("--threads", type=int, default=2, help="for firth and for the peers (default: 2)")
    add("--peers", choices=["usual", "all", "none"], default="usual", help="all takes minutes more")
    add("--minutes", type=float, default=math.inf, help="begin no job after so long")
    add("--baseline", type=Path, help="another run's JSON, to estimate and compare times by")
    add("--output", type=Path, help="the folder for the results (default: one in .benchmarks/)")
    add("--publish", action="store_true", help="replace the results in docs/ and README.md")


def pytest_configure(config):
    option = config.option
    for name in ("text", "embeddings", "baseline"):
        if (path := getattr(option, name)) and not path.is_file():
            raise pytest.UsageError(f"--{name}: {path} is not a file")
    if option.publish and (option.size == "tiny" or option.peers == "none"):
        raise pytest.UsageError("--publish needs the peers, and --size quick or full")
    config.addinivalue_line("markers", "timing: compares no answers, so --size tiny leaves it out")
    if option.size == "tiny":
        option.markexpr = option.markexpr or "not timing"
    config.pluginmanager.register(Run(config), "firth's run")


@pytest.fixture
def run(pytestconfig):
    run = pytestconfig.pluginmanager.get_plugin("firth's run")
    with threadpool_limits(run.threads):
        yield run
