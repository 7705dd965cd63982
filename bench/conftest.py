"""The options of a run, and what happens to its results."""

import json
import os
import platform
import time
from dataclasses import dataclass, field
from functools import cached_property
from importlib.metadata import version
from pathlib import Path

import pytest
from threadpoolctl import threadpool_info

from bench import report
from bench.inputs import Inputs
from firth.kernels.compiler.interpreter import stop_interpreting

stop_interpreting()  # so that one run compiles all that the next will need

# The scale of the input, and the seconds that may go into repeating or sampling one call.
SIZES = {"tiny": (0.01, 0), "quick": (0.1, 0.5), "full": (1, 2)}
PACKAGES = (
    "firth numba numpy scipy bm25s faiss-cpu gensim nltk rensa scikit-learn similaripy "
    "sp-matmul-rs sparse-dot-topn"
)

collect_ignore = ["past_memory.py", "quality.py"]  # scripts with commands of their own


@dataclass
class Run:
    text: Path | None
    size: str
    threads: int
    results: list[dict] = field(default_factory=list)

    @cached_property
    def inputs(self):
        try:
            return Inputs.of(self.text, SIZES[self.size][0])
        except ValueError as error:
            pytest.exit(f"--text must be UTF-8 text: {error}", pytest.ExitCode.USAGE_ERROR)

    def patience_for(self, job):
        return SIZES[self.size][1] * (3 if job.headline else 1)

    def setting(self, machine):
        inputs = self.inputs
        return {
            "date": time.strftime("%Y-%m-%d"),
            "text": self.text.name if self.text else "the Zipf corpus",
            "size": self.size,
            "documents": len(inputs.texts),
            "tokens": len(inputs.corpus.tokens),
            "words": inputs.ids.n_types,
            "dim": inputs.dim,
            "threads": self.threads,
            "processor": machine["cpu"].get("brand_raw", platform.machine()),
            "cores": os.cpu_count(),
            "system": f"{platform.system()} {platform.machine()}",
            "blas": sorted({pool.get("architecture") for pool in threadpool_info()} - {None}),
            "versions": {"Python": platform.python_version()}
            | {name: version(name) for name in PACKAGES.split()},
        }


RUN = pytest.StashKey[Run]()


def pytest_addoption(parser):
    add = parser.getgroup("firth's benchmarks").addoption
    add("--size", choices=SIZES, default="quick", help="tiny only checks answers (default: quick)")
    add("--text", type=Path, help="a UTF-8 file of one document a line (default: a Zipf corpus)")
    add("--threads", type=int, default=2, help="for firth and for the peers (default: 2)")
    add("--publish", action="store_true", help="update docs/ with the jobs that ran whole")


def pytest_configure(config):
    option = config.option
    if option.text and not option.text.is_file():
        raise pytest.UsageError(f"--text: {option.text} is not a file")
    if option.publish and option.size == "tiny":
        raise pytest.UsageError("--publish needs --size quick or full")
    config.addinivalue_line("markers", "headline: one of the main jobs")
    config.addinivalue_line("markers", "timing: compares no answers, so --size tiny leaves it out")
    if option.size == "tiny":
        option.markexpr = f"({option.markexpr or 'not timing'}) and not timing"
    option.benchmark_quiet = True  # the report has the same times, in fewer lines
    config.stash[RUN] = Run(option.text, option.size, option.threads)


@pytest.fixture
def run(pytestconfig):
    return pytestconfig.stash[RUN]


@pytest.fixture
def record(benchmark, run):
    def record(job, who, **facts):
        stats = benchmark.stats.stats
        benchmark.extra_info.update(facts)
        run.results.append({"job": job, "who": who, "seconds": stats.min, **facts})

    return record


def pytest_terminal_summary(terminalreporter, config):
    run = config.stash[RUN]
    if not run.results or run.size == "tiny":
        return
    machine = config.hook.pytest_benchmark_generate_machine_info(config=config)
    path = config.rootpath / ".benchmarks" / time.strftime("%Y%m%d-%H%M%S.json")
    path.parent.mkdir(exist_ok=True)
    saved = {"setting": run.setting(machine), "results": run.results}
    path.write_text(json.dumps(saved))
    terminalreporter.write(f"\n{report.as_markdown([saved])}\n\nSaved as {path}\n")
    if config.option.publish:
        terminalreporter.write_line(f"Published: {', '.join(report.publish(saved)) or 'no job'}")
