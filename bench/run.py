"""One run: its setting, its results, and the plugin that saves and prints them after each job."""

import json
import os
import platform
import subprocess
import time
from contextlib import suppress
from functools import cached_property
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

import numba
import pytest
from llvmlite.binding import get_host_cpu_features, get_host_cpu_name
from threadpoolctl import threadpool_info

import firth
from bench import programme, report
from bench.inputs import Inputs
from bench.race import Effort

SCALES = {"tiny": 0.01, "quick": 0.1, "full": 1}
PACKAGES = (
    "firth numba numpy scipy bm25s faiss-cpu gensim nltk pyterrier-pisa rensa scikit-learn "
    "similaripy sp-matmul-rs sparse-dot-topn string-grouper"
)
EXTENSIONS = {"AVX2": "avx2", "AVX-512": "avx512f", "VNNI": "avx512vnni", "NEON": "neon"}


def name_of(item):
    """Return the name under which a test's result is kept."""
    return item.callspec.id if hasattr(item, "callspec") else item.name


class Run:
    def __init__(self, config):
        self.config, self.option = config, config.option
        self.threads, self.jobs, self.start = self.option.threads, {}, time.perf_counter()
        dated = config.rootpath / ".benchmarks" / time.strftime("%Y%m%d-%H%M%S")
        self.folder = self.option.output or (None if self.option.size == "tiny" else dated)
        baseline = self.option.baseline
        self.before = json.loads(baseline.read_text("utf-8"))["jobs"] if baseline else {}

    @cached_property
    def inputs(self):
        try:
            return Inputs.of(self.option.text, SCALES[self.option.size], self.option.embeddings)
        except ValueError as error:
            pytest.exit(f"The input cannot be used: {error}", pytest.ExitCode.USAGE_ERROR)

    @property
    def minutes(self):
        return (time.perf_counter() - self.start) / 60

    def effort(self, name):
        if self.option.size == "tiny":
            return Effort()
        if name in programme.README:
            return Effort(patience=6, fewest=3, fewest_if_slow=2, sample=3)
        if name in programme.ON_THE_PAGE:
            return Effort(patience=3, fewest=3, sample=3)
        return Effort(patience=1.5, fewest=3 if name in programme.FIRST else 1, sample=0.5)

    @cached_property
    def setting(self):
        inputs, features = self.inputs, get_host_cpu_features()
        return {
            "date": time.strftime("%Y-%m-%d"),
            "commit": _commit(),
            "text": self.option.text.name if self.option.text else "the Zipf corpus",
            "size": self.option.size,
            "documents": len(inputs.texts),
            "tokens": len(inputs.corpus.tokens),
            "words": inputs.ids.n_types,
            "embeddings": self.option.embeddings and inputs.embeddings.shape,
            "threads": self.threads,
            "processor": f"{_processor()} ({get_host_cpu_name()})",
            "extensions": [name for name, flag in EXTENSIONS.items() if features.get(flag)],
            "built_for": numba.config.CPU_NAME or "the processor",
            "cores": os.cpu_count(),
            "system": f"{platform.system()} {platform.machine()}",
            "blas": sorted({pool.get("architecture") for pool in threadpool_info()} - {None}),
            "versions": {"Python": platform.python_version(), **_versions()},
        }

    def saved(self):
        return {"setting": self.setting, "jobs": self.jobs}

    def say(self, line):
        self.config.pluginmanager.get_plugin("terminalreporter").write_line(line)

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, items):
        places = {name: place for place, name in enumerate(programme.ORDER)}
        items.sort(key=lambda item: places.get(name_of(item), len(places)))

    def pytest_runtest_setup(self):
        if self.minutes > self.option.minutes:
            pytest.skip("the time of --minutes has run out")

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(self, item, call):
        outcome = yield
        if call.when == "call" or not outcome.passed:
            result = self.jobs.setdefault(name_of(item), {})
            result["took"] = call.duration
            if not outcome.passed:  # the key is "failed" or "skipped"
                reason = str(call.excinfo.value).strip() or call.excinfo.typename
                result[outcome.outcome] = reason.splitlines()[0]
        return outcome

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_protocol(self, item):
        if not self.folder or self.minutes > self.option.minutes:
            return (yield)
        name, items = name_of(item), item.session.items
        to_do = [self.before.get(name_of(each), {}) for each in items[items.index(item) :]]
        took = [job.get("took", 0) for job in to_do]
        expected = f": about {took[0]:.0f} s, of {sum(took) / 60:.1f} min" if self.before else ""
        self.say(f"[{self.minutes:.1f} min] {name}{expected}")
        done = yield
        report.save_json(self.saved(), self.folder)
        self.say(f"    {report.progress(self.jobs[name], to_do[0])}")
        return done

    def pytest_terminal_summary(self):
        if self.folder and self.jobs:
            self.say(f"\n{report.save(self.saved(), self.folder)}\n\nSaved in {self.folder}")
            if self.option.publish:
                report.publish(self.saved())
                self.say("Published in docs/ and README.md")


def _commit():
    """Return the commit of the firth that is measured, marked if its files have been changed."""
    command = ["git", "describe", "--always", "--dirty", "--exclude=*"]
    with suppress(OSError, subprocess.CalledProcessError):
        folder = Path(firth.__file__).parent
        return subprocess.check_output(command, cwd=folder, stderr=subprocess.DEVNULL).decode()[:-1]


def _processor():
    with suppress(OSError, IndexError):
        return Path("/proc/cpuinfo").read_text().split("model name\t: ")[1].partition("\n")[0]
    return platform.processor() or platform.machine()


def _versions():
    found = {}
    for name in PACKAGES.split():
        with suppress(PackageNotFoundError):
            found[name] = version(name)
    return found
