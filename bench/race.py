"""One job: compare the answers, then time firth and the fastest peer in turns."""

from statistics import median
from typing import NamedTuple

import pytest

from bench.inputs import Search
from bench.trials import TURN, attempt, attempt_sample

MOST_ROUNDS = 7
SLOW_CALL = 10  # seconds
MEMORY_SLACK = 4_000_000  # threads' stacks and huge pages, which no input's size accounts for


class Effort(NamedTuple):
    """How much time goes into a job."""

    patience: float = 0
    """The seconds that are filled with rounds. With none, the first calls are all."""
    fewest: int = 1
    """The rounds that are made however long they take,"""
    fewest_if_slow: int = 1
    """and those where a call is slow."""
    sample: float = 1
    """The seconds for which a search peer is given queries."""

    def rounds(self, trials):
        if not self.patience:
            return 0
        seconds = [max(trial.first, TURN) for trial in trials]
        fewest = self.fewest_if_slow if max(seconds) > SLOW_CALL else self.fewest
        return max(fewest, min(int(self.patience / sum(seconds)), MOST_ROUNDS))


def interleave(trials, effort, *, afresh):
    for _ in range(effort.rounds(trials)):
        for trial in trials:
            trial.turns.append(trial.turn(afresh=afresh))


def race(contest, data, threads, effort):
    """Return what was measured, as the JSON holds it. A wrong answer raises before any round."""
    ours = attempt(contest.firth, data, threads)
    limit = contest.memory_limit and contest.memory_limit(data, ours.answer)
    peers, notes, left_out = {}, {}, {}
    for name, contestant in contest.peers.items():
        try:
            if isinstance(data, Search):
                trial = attempt_sample(contestant, data, threads, effort.sample)
            else:
                trial = attempt(contestant, data, threads)
            notes[name] = contest.check(trial.data, ours.answer, trial.answer) or {}
        except pytest.skip.Exception as reason:
            left_out[name] = reason.msg
        else:
            peers[name], trial.answer = trial, None
    if left_out and not peers:
        pytest.skip("; ".join(left_out.values()))

    ours.answer = None
    tried = {name: trial.scaled(trial.first) for name, trial in peers.items()}
    for name, trial in peers.items():
        if effort.patience and len(peers) > 1 and trial.first < TURN:  # too short to judge by
            tried[name] = trial.turn(afresh=contest.overwrites)
    fastest = min(tried, key=tried.get, default=None)
    interleave([ours, peers[fastest]] if peers else [ours], effort, afresh=contest.overwrites)
    result = {"firth": ours.summary(), "memory_limit": limit}
    if peers:
        result["peer"] = {"name": fastest, **peers[fastest].summary()}
        result |= ratio_of(result["peer"], result["firth"]) | notes[fastest]
        result |= {"tried": tried, "left_out": left_out}
    return result


def ratio_of(above, below):
    """Return the median of the rounds' ratios, and their range if there were several."""
    ratios = [a / b for a, b in zip(above["rounds"], below["rounds"], strict=True)]
    spread = [min(ratios), max(ratios)] if len(ratios) > 1 else None
    return {"ratio": median(ratios), "range": spread, "n_rounds": len(ratios)}


def check_memory(result):
    peak, limit = result["firth"]["peak"], result["memory_limit"]
    if peak and limit and peak > limit + MEMORY_SLACK:
        message = f"took {peak / 1e6:,.0f} MB, over its limit of {limit / 1e6:,.0f} MB"
        pytest.fail(message, pytrace=False)
