import datetime
import gc
import json
import pickle

import numpy as np
import pytest

from firth import WordSpace
from firth.results.ranking import Ranking
from firth.results.records import Scored, Table, ranked

RANKING = Ranking([Scored("東京", 12.5), Scored("<b>&", -0.25), Scored("a\x1b[2J", 0.0)])


def test_a_ranking_is_a_list():
    assert json.dumps(RANKING[1:2]) == '[["<b>&", -0.25]]'
    assert repr(RANKING) == repr(list(RANKING))
    assert str(pickle.loads(pickle.dumps(RANKING))) == str(RANKING)


def test_columns_line_up_and_control_codes_are_spelled_out():
    assert str(RANKING).splitlines() == [
        "name          score",
        "東京        12.5000",
        "<b>&        -0.2500",
        r"'a\x1b[2J'   0.0000",
    ]
    assert str(RANKING[:1]) == "name    score\n東京  12.5000"
    assert str(RANKING[:0]) == "[]"


def test_html_is_escaped():
    space = WordSpace.from_counts([[1]], ["<b>&"], ["<b>&"], weighting="count")
    assert repr(space) == "<WordSpace of 1 word by 1 context, count>"
    for shown in (RANKING, space.table(), space):
        assert "&lt;b&gt;&amp;" in shown._repr_html_()
        assert "<b>" not in shown._repr_html_()


def test_a_notebook_gets_only_the_start_of_a_long_list():
    html = Ranking(RANKING * 1000)._repr_html_()
    assert html.count("<tr>") == 201
    assert html.endswith("<p>and 2,800 more</p>")


@pytest.mark.parametrize("enabled", [True, False])
def test_a_long_ranking_leaves_the_garbage_collector_as_it_was(enabled):
    scores = np.arange(20_000.0)
    if not enabled:
        gc.disable()
    try:
        ranking = ranked(range(len(scores)), np.arange(len(scores)), scores, None)
        assert gc.isenabled() == enabled
    finally:
        gc.enable()
    assert ranking == [(int(score), score) for score in scores[::-1]]


@pytest.mark.parametrize("size", [3, 5000])
def test_no_row_is_padded_to_an_outlier(size):
    names = ["x" * 100_000, *["wit"] * size]
    for shown in (
        Ranking([Scored(name, 0.5) for name in names]),
        Table(np.ones((size + 1, 1)), names, ["a"]),
    ):
        _, outlier, *others = str(shown).splitlines()
        assert outlier.startswith(names[0])
        assert max(map(len, others)) <= len("name  0.5000")


def test_a_column_of_wide_cells_lines_up():
    lines = str(Ranking([Scored("x" * width, 0.5) for width in (150, 200, 300)])).splitlines()
    assert set(map(len, lines)) == {308}


def test_dates_print_as_text():
    names = [datetime.datetime(2020, 5, 1, 9, 30), np.datetime64("2021-06-02")]
    assert str(Ranking([Scored(name, 1.0) for name in names])).splitlines() == [
        "name                  score",
        "2020-05-01T09:30:00  1.0000",
        "2021-06-02           1.0000",
    ]
