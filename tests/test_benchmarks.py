"""The published figures are those of one run, and the benchmark's rules hold. Nothing is timed."""

import json
import re
import shutil
from itertools import groupby
from pathlib import Path

import pytest

from bench import programme, report, trials
from bench.contests import Contest
from bench.race import Effort, check_memory, race, ratio_of

ROOT = Path(__file__).parents[1]
PAGES = ["README.md", "docs/benchmarks.md"]


def generated(page):
    return page.read_text("utf-8").split(report.START)[1].split(report.END)[0].strip()


def published():
    run = json.loads((ROOT / "docs/benchmarks.json").read_text("utf-8"))
    assert "jobs" in run, "docs/benchmarks.json is not one run: see docs/benchmarks.md"
    return run


def test_each_number_in_the_readme_is_from_the_one_run():
    run = published()
    rows = re.findall(r"(?m)^\| (.+) \|$", generated(ROOT / "README.md"))[2:]
    assert len(rows) == len(programme.README)
    for row, name in zip(rows, programme.README, strict=True):
        job, (title, cells) = run["jobs"][name], row.split(" | ", 1)
        printed = re.findall(r"(?<!\w)(\d[\d.]*)( ms)?", cells)
        numbers = [float(digits) / (1000 if unit else 1) for digits, unit in printed]
        times = job["firth"]["seconds"], job["peer"]["seconds"]
        assert title == job["title"]
        assert numbers == pytest.approx([*times, job["ratio"], *(job["range"] or [])], rel=0.035)


def test_the_pages_show_that_run_and_nothing_else():
    run = published()
    assert generated(ROOT / "README.md") == report.for_readme(run)
    assert generated(ROOT / "docs/benchmarks.md") == report.as_markdown(run)


def result(title, ours, theirs, **more):
    def side(rounds):
        return {"seconds": rounds[0], "rounds": rounds, "peak": 30e6, "share": 1}

    sides = {"firth": side(ours), "peer": side(theirs) | {"name": "SciPy"}}
    return {"title": title, **sides, **ratio_of(sides["peer"], sides["firth"]), **more}


def test_publishing_replaces_everything_and_shows_losses_and_failures(tmp_path):
    (tmp_path / "docs").mkdir()
    for page in PAGES:
        shutil.copy(ROOT / page, tmp_path / page)
    setting = dict.fromkeys(["date", "commit", "threads", "processor", "text"], "?")
    setting |= {"documents": 1, "tokens": 1, "embeddings": None, "extensions": ["AVX2"]}
    report.publish({"setting": setting, "jobs": {"ppmi": result("earlier", [1], [2])}}, tmp_path)
    jobs = {
        "count": result("counting", [1, 1, 2], [30, 4, 10]),
        "k_1": result("off the page", [2], [1], failed="too large"),
    }
    report.publish(run := {"setting": setting, "jobs": jobs}, tmp_path)
    readme, page = (" ".join(generated(tmp_path / page).split()) for page in PAGES)
    assert json.loads((tmp_path / "docs/benchmarks.json").read_text("utf-8")) == run
    assert "earlier" not in readme + page
    assert "| counting | 1 s | SciPy 30 s | **5.0x** (4.0–30) |" in readme
    assert "off the page, at **0.50x** (one round) against SciPy" in page
    assert "Failed: off the page (too large)" in page
    assert "no AVX-512" in page


class Clock:
    """A time that passes only in the contestants that it makes."""

    def __init__(self):
        self.now, self.calls = 0, []

    def perf_counter(self):
        return self.now

    def contestant(self, name, seconds, answer=0):
        def call():
            self.now += seconds
            self.calls.append(name)
            return answer

        return lambda data, threads: call

    def race(self, ours, **peers):
        def check(data, ours, theirs):
            assert ours == theirs

        peers = {name: self.contestant(name, *each) for name, each in peers.items()}
        contest = Contest(self.contestant("firth", ours), peers, check)
        return race(contest, None, 1, Effort(patience=1, fewest=3))


@pytest.fixture
def clock(monkeypatch):
    monkeypatch.setattr(trials, "time", clock := Clock())
    return clock


def test_only_the_fastest_peer_takes_turns_with_firth(clock):
    found = clock.race(0.0625, slow=[4], quick=[0.5])
    turns = [name for name, _ in groupby(clock.calls)]
    assert turns == ["firth", "slow", "quick", *["firth", "quick"] * 3]
    assert (found["peer"]["name"], found["ratio"], found["range"]) == ("quick", 8, [8, 8])


def test_a_slow_peer_has_one_round_and_no_range(clock):
    found = clock.race(2, slow=[30])
    assert clock.calls == ["firth", "slow"]
    assert (found["ratio"], found["range"], found["n_rounds"]) == (15, None, 1)


def test_a_wrong_answer_ends_the_job_before_any_round(clock):
    with pytest.raises(AssertionError):
        clock.race(0.5, wrong=[0.5, "another answer"])
    assert clock.calls == ["firth", "wrong"]


def test_a_job_over_its_memory_limit_fails():
    check_memory({"firth": {"peak": 670e6}, "memory_limit": 677e6})
    with pytest.raises(pytest.fail.Exception, match="684 MB, over its limit of 677 MB"):
        check_memory({"firth": {"peak": 684e6}, "memory_limit": 677e6})
