"""Check and time every job of the table; then the main jobs' growth, and their AVX2 build."""

import json
import os
import subprocess
import sys
from statistics import median

import pytest

from bench.jobs import JOBS
from bench.programme import MAIN, ON_A_TENTH, SLOW_PEERS
from bench.race import Effort, check_memory, interleave, race, ratio_of
from bench.serial_share import profiler
from bench.trials import attempt

LARGE = 10_000_000  # tokens; with fewer, scratch of a fixed size may outweigh a memory limit
AVX2 = {
    "NUMBA_CPU_NAME": "haswell",
    "NUMBA_CPU_FEATURES": "+avx2,+fma",
    "OPENBLAS_CORETYPE": "Haswell",
    "FAISS_OPT_LEVEL": "avx2",
}


@pytest.mark.parametrize("name", JOBS)
def test_speed(name, run):
    job, inputs, peers = JOBS[name], run.inputs, JOBS[name].contest.peers
    run.jobs[name] = result = {"title": job.title, "group": job.group}
    if run.option.peers == "none":
        peers = {}
    if run.option.size == "full" and run.option.peers != "all":
        peers = {who: peer for who, peer in peers.items() if (name, who) not in SLOW_PEERS}
        if name in ON_A_TENTH:
            inputs, result["title"] = inputs.tenth, f"{job.title}, on a tenth"
    result |= race(job.contest.against(peers), job.input(inputs), run.threads, run.effort(name))
    if run.setting["tokens"] >= LARGE:
        check_memory(result)


@pytest.mark.timing
@pytest.mark.parametrize("name", MAIN, ids="growth_{}".format)
def test_growth(name, run):
    """Time a tenth and the whole in turns, and note the serial share of each call on the whole."""
    job, shares = JOBS[name], []

    def profiled(data, threads):
        call = job.contest.firth(data, threads)
        return lambda: shares.append(serial_share(call))

    tenth = attempt(job.contest.firth, job.input(run.inputs.tenth), run.threads)
    data = job.input(run.inputs)
    with profiler() as serial_share:
        whole = attempt(profiled, data, run.threads)
        del shares[:-1]  # of a call that compiled
        interleave([tenth, whole], Effort(patience=4), afresh=job.contest.overwrites)
    sizes = {"tenth": tenth.summary(), "whole": whole.summary()}
    facts = {"title": job.title, "serial_share": median(shares)}
    run.jobs[f"growth_{name}"] = facts | sizes | ratio_of(sizes["whole"], sizes["tenth"])


@pytest.mark.timing
@pytest.mark.parametrize("name", ["avx2"])
def test_build(name, run, tmp_path):
    """Numba and BLAS choose their instructions on import, so this takes a process of its own."""
    if "AVX-512" not in run.setting["extensions"]:
        pytest.skip("the processor has no AVX-512 to do without")
    given = {
        key: vars(run.option)[key] for key in ("size", "text", "embeddings", "threads", "peers")
    }
    options = [f"--{key}={value}" for key, value in given.items() if value]
    tests = [f"{__file__}::test_speed[{job}]" for job in MAIN]
    command = [sys.executable, "-m", "pytest", *tests, *options, f"--output={tmp_path}"]
    process = subprocess.run(command, env=os.environ | AVX2)
    run.jobs[name] = json.loads((tmp_path / "benchmarks.json").read_text("utf-8"))
    assert process.returncode == 0
