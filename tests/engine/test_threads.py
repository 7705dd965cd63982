import math
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import firth
from firth.engine.core.container import THREAD_VARIABLES, cpu_quota, memory_limit
from firth.engine.core.threads import (
    LARGEST_TASK,
    per_thread,
    run,
    split,
    split_evenly,
    thread_count,
)
from tests.interrupts import interrupted, press

JOBS = [(job,) for job in range(100)]


def items(ranges):
    assert all(first < stop for first, stop in ranges)
    return [item for first, stop in ranges for item in range(first, stop)]


@given(st.lists(st.sampled_from([0, 1, 10**5, 10**7, 10**10])), st.integers(1, 64))
def test_ranges_cover_every_item_once_and_are_short(costs, threads):
    ranges = split(np.cumsum([7, *costs]), threads)
    assert items(ranges) == list(range(len(costs)))
    for first, stop in ranges:  # only an item that cannot be cut may run over
        assert sum(costs[first:stop]) <= LARGEST_TASK + max(costs)


@given(st.integers(0, 300), st.integers(1, 64), st.sampled_from([0, 0.2, 10**5, 10**10]))
def test_even_ranges_likewise(size, threads, weight):
    ranges = split_evenly(size, threads, weight=weight)
    assert items(ranges) == list(range(size))
    assert all((stop - first - 1) * weight <= LARGEST_TASK for first, stop in ranges)


@pytest.mark.parametrize("threads", [1, 4])
def test_results_come_in_order_and_progress_in_the_caller_s_thread(threads):
    calls = []
    results = run(str, JOBS, threads, lambda *call: calls.append((*call, threading.get_ident())))
    assert results == [str(job) for job in range(100)]
    assert calls == sorted({(done, 100, threading.get_ident()) for done, _, _ in calls})
    assert calls[-1][0] == 100
    assert threads > 1 or len(calls) == 100


def test_ctrl_c_drops_the_waiting_jobs_and_waits_for_the_running(monkeypatch):
    begun, ended, release = [], [], threading.Event()
    all_busy = threading.Barrier(3)

    class Pool(ThreadPoolExecutor):
        def shutdown(self, *arguments, **options):
            release.set()  # only now can the others end, so none ends before the rest are dropped
            super().shutdown(*arguments, **options)

    def task(job):
        begun.append(job)
        all_busy.wait(60)
        if threading.current_thread() is not threading.main_thread():
            release.wait()
        ended.append(job)

    monkeypatch.setattr("firth.engine.core.threads.ThreadPoolExecutor", Pool)
    with interrupted():
        run(task, JOBS, 3, press)
    assert sorted(begun) == sorted(ended) == [0, 1, 2]


@pytest.mark.parametrize("threads", [1, 4])
def test_an_error_in_a_job_reaches_the_caller(threads):
    before = set(threading.enumerate())
    with pytest.raises(ZeroDivisionError):
        run(lambda job: 1 / (job - 50), JOBS, threads)
    assert set(threading.enumerate()) <= before


def test_progress_must_be_a_function():
    with pytest.raises(TypeError, match=r"progress must be a function.* not 'bar'"):
        run(str, JOBS, 1, "bar")


def test_scratch_is_made_once_for_each_thread():
    scratch, together = per_thread(object), threading.Barrier(4)

    def task(_):
        together.wait()
        return scratch()

    assert len(set(run(task, JOBS, 4))) == 4


@pytest.fixture
def eight_cores(monkeypatch):
    monkeypatch.setattr("os.sched_getaffinity", lambda _: range(8), raising=False)
    monkeypatch.setattr("firth.engine.core.threads.cpu_quota", lambda: 6.5)
    for name in (*THREAD_VARIABLES, "MALLOC_TRIM_THRESHOLD_"):
        monkeypatch.delenv(name, raising=False)


@pytest.mark.parametrize(
    ("variables", "expected"),
    [
        ({}, 7),
        ({"OMP_NUM_THREADS": "3"}, 3),
        ({"OMP_NUM_THREADS": " 4,2"}, 4),
        ({"OMP_NUM_THREADS": "3", "NUMBA_NUM_THREADS": "2"}, 2),
        ({"OMP_NUM_THREADS": "64"}, 7),
        ({"OMP_NUM_THREADS": "0", "NUMBA_NUM_THREADS": ""}, 7),
    ],
)
def test_the_default_is_the_least_of_all_limits(variables, expected, eight_cores, monkeypatch):
    for name, text in variables.items():
        monkeypatch.setenv(name, text)
    assert (thread_count(None), thread_count(20)) == (expected, 20)


@pytest.mark.parametrize(("began_with", "expected"), [({}, 7), ({"OMP_NUM_THREADS": "3"}, 3)])
def test_what_a_local_cluster_sets_for_its_workers_binds_only_them(
    began_with, expected, eight_cores, monkeypatch
):
    pytest.importorskip("distributed")
    monkeypatch.setattr("firth.engine.core.container._first_environment", lambda: began_with)
    meant = sys.modules["dask"].config.get("distributed.nanny.pre-spawn-environ")
    for name, value in meant.items():
        monkeypatch.setenv(name, str(value))
    assert thread_count(None) == expected
    with monkeypatch.context() as in_a_worker:
        in_a_worker.setattr("multiprocessing.parent_process", object)
        assert thread_count(None) == 1
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    assert thread_count(None) == 2


@pytest.mark.parametrize(
    ("groups", "files", "expected"),
    [
        ("0::/", {"cpu.max": "150000 100000", "memory.max": "4096"}, (1.5, 4096)),
        ("0::/", {"cpu.max": "max 100000", "memory.max": "max"}, (math.inf, math.inf)),
        (  # the tighter limit may be on a group further out
            "0::/jobs/ours",
            {"jobs/cpu.max": "2 1", "jobs/ours/cpu.max": "3 1", "jobs/ours/memory.max": "9"},
            (2, 9),
        ),
        (  # Docker on version 1 names a group that it mounts as the top
            "5:memory:/docker/a\n3:cpu,cpuacct:/docker/a",
            {
                "cpu,cpuacct/cpu.cfs_quota_us": "50000",
                "cpu,cpuacct/cpu.cfs_period_us": "100000",
                "memory/memory.limit_in_bytes": "8192",
            },
            (0.5, 8192),
        ),
        (  # the list and the folder may name the controllers in two orders
            "3:cpuacct,cpu:/",
            {"cpu,cpuacct/cpu.cfs_quota_us": "3", "cpu,cpuacct/cpu.cfs_period_us": "2"},
            (1.5, math.inf),
        ),
        ("4:hugetlb,memory:/a", {"memory/a/memory.limit_in_bytes": "64"}, (math.inf, 64)),
        (
            "1:cpu:/",
            {"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"},
            (math.inf, math.inf),
        ),
    ],
)
def test_a_container_s_limits_are_read(groups, files, expected, tmp_path):
    texts = {f"sys/fs/cgroup/{name}": text for name, text in files.items()}
    for name, text in (texts | {"proc/self/cgroup": groups}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    assert (cpu_quota(tmp_path), memory_limit(tmp_path)) == expected


def test_other_systems_have_no_such_limits(tmp_path):
    assert cpu_quota(tmp_path) == memory_limit(tmp_path) == math.inf


@pytest.mark.skipif(sys.platform == "win32", reason="nothing is refused early there")
def test_work_that_cannot_fit_a_container_is_refused(monkeypatch):
    monkeypatch.setattr("firth.engine.core.checks.memory_limit", lambda: 10**9)
    with pytest.raises(MemoryError, match=r"has 1\.0 GB"):
        firth.cosine_topk(np.ones((2, 1)), k=10**8)
