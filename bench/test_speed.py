"""Check and time every job of the table, then firth's scaling."""

from functools import lru_cache
from statistics import median

import pytest
from threadpoolctl import threadpool_limits

from bench.inputs import Search
from bench.jobs import JOBS
from bench.serial_share import profiled
from bench.trials import Scaling, attempt, attempt_sample

MOST_ROUNDS = 3000  # the rounds of a small job must outlast a passing slowness of the machine
MOST_PROFILES = 15

pytestmark = pytest.mark.benchmark(disable_gc=True)


def case(job, who):
    marks = [pytest.mark.headline] if job.headline else []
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
        remarks = (who != "firth" and contest.check(data, ours.answer, trial.answer)) or {}
        time_rounds(benchmark, job, trial, lambda: contestant(data, threads), patience, scaling)
    limit = contest.memory_limit and contest.memory_limit(data, ours.answer)
    record(job.name, who, peak=trial.peak, share=1 / scaling.factor, memory_limit=limit, **remarks)


@pytest.mark.timing
@pytest.mark.parametrize(
    ("job", "variant"),
    [case(job, way) for job in JOBS if job.headline for way in ["serial", "tenth"]],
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
@pytest.mark.parametrize(("job", "variant"), [case(job, "profile") for job in JOBS if job.headline])
def test_serial_share(job, variant, benchmark, record, run):
    data, contestant = job.input(run.inputs), profiled(job.contest.firth)
    with threadpool_limits(run.threads):
        trial = attempt(contestant, data, run.threads)
        rounds = min(MOST_PROFILES - 1, int(run.patience_for(job) / trial.seconds))
        shares = [trial.answer, *(contestant(data, run.threads)() for _ in range(rounds))]
    time_rounds(benchmark, job, trial, lambda: None, 0, Scaling())
    record(job.name, variant, serial_share=median(shares))
