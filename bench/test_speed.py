"""Check and time every job of the table, then firth's scaling and its start-up."""

import os
import shutil
import subprocess
import sys
import sysconfig
from functools import lru_cache

import pytest
from threadpoolctl import threadpool_limits

from bench.inputs import Search
from bench.jobs import JOBS
from bench.trials import Scaling, attempt, attempt_sample

MOST_ROUNDS = 30
FIRTH = shutil.which("firth", path=sysconfig.get_path("scripts"))
# A name, the command, its limit in seconds, and whether it finds the kernels compiled.
STARTS = {
    "import": ("`import firth`", [sys.executable, "-c", "import firth"], None, False),
    "help": ("`firth --help`", [FIRTH, "--help"], 0.5, False),
    "cold": ("first `firth demo`, which compiles", [FIRTH, "demo"], 30, False),
    "warm": ("later `firth demo`", [FIRTH, "demo"], 3, True),
}

pytestmark = pytest.mark.benchmark(disable_gc=True)


def case(job, who):
    marks = [pytest.mark.headline] if job.goal else []
    return pytest.param(job, who, id=f"{job.name}-{who}", marks=marks)


@lru_cache(maxsize=1)
def our_trial(job, inputs, threads):
    data = job.input(inputs)
    with threadpool_limits(threads):
        return data, attempt(job.contest.firth, data, threads)


def time_rounds(benchmark, job, trial, renew, patience, scaling):
    """Repeat a trial as often as fits into our patience. A slow one stands as the only round."""
    rounds = min(MOST_ROUNDS, int(patience / trial.seconds))

    def setup():
        return [renew() if job.contest.overwrites else trial.call], {}

    benchmark.group = job.name
    benchmark.pedantic(lambda call: rounds and call(), setup=setup, rounds=rounds or 1)
    stats = benchmark.stats.stats
    stats.data = [scaling(seconds) for seconds in [trial.seconds, *stats.data[:rounds]]]


@pytest.mark.parametrize(
    ("job", "who"), [case(job, who) for job in JOBS for who in [*job.contest.peers, "firth"]]
)
def test_speed(job, who, benchmark, record, run):
    contest, threads, patience = job.contest, run.threads, run.patience_for(job)
    contestant, scaling = contest.peers.get(who, contest.firth), Scaling()
    data, ours = our_trial(job, run.inputs, threads)
    with threadpool_limits(threads):
        if who == "firth":
            trial = ours
        elif isinstance(data, Search):
            data, trial, scaling = attempt_sample(contestant, data, threads, max(patience, 1))
        else:
            trial = attempt(contestant, data, threads)
        if who != "firth":
            contest.check(data, ours.answer, trial.answer)
        time_rounds(benchmark, job, trial, lambda: contestant(data, threads), patience, scaling)
    limit = contest.memory_limit and contest.memory_limit(data, ours.answer)
    facts = {"title": job.title, "must": job.must, "goal": job.goal, "memory_limit": limit}
    record(job.name, who, peak=trial.peak, share=1 / scaling.factor, **facts)


@pytest.mark.timing
@pytest.mark.parametrize(
    ("job", "variant"), [case(job, way) for job in JOBS if job.goal for way in ["serial", "tenth"]]
)
def test_scaling(job, variant, benchmark, record, run):
    inputs, threads = (run.inputs, 1) if variant == "serial" else (run.inputs.tenth, run.threads)
    data, contestant = job.input(inputs), job.contest.firth
    with threadpool_limits(threads):
        trial = attempt(contestant, data, threads)
        patience = run.patience_for(job)
        time_rounds(benchmark, job, trial, lambda: contestant(data, threads), patience, Scaling())
    record(job.name, variant)


@pytest.mark.timing
@pytest.mark.parametrize("name", STARTS)
def test_start(name, benchmark, record, tmp_path_factory):
    title, command, limit, compiled = STARTS[name]
    cache = tmp_path_factory.getbasetemp() / "kernels"
    options = {"env": os.environ | {"NUMBA_CACHE_DIR": str(cache)}, "stdout": subprocess.DEVNULL}
    benchmark.group = "start"
    rounds = {"rounds": 1 if name == "cold" else 5, "warmup_rounds": int(compiled)}
    benchmark.pedantic(subprocess.run, [command], options | {"check": True}, **rounds)
    assert any(cache.rglob("*.kernel")) == ("demo" in command)
    record("start", name, title=title, limit=limit)
