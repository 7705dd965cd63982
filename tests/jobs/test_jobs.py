"""The jobs, against Python's sets and loops."""

import lzma
import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

import firth
from firth import InvalidTypeError, InvalidValueError, Neighbors, contained, deduplicate, link

texts = st.lists(st.lists(st.sampled_from([*"aaabbc", "É"]), max_size=9).map(" ".join), max_size=8)
shares = st.sampled_from([0.3, 0.5, 2 / 3, 1.0])


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr("firth.text.encode.shingle_sets.BLOCK", 5)
    monkeypatch.setattr("firth.text.encode.blocks.BLOCK_SIZE", 16)
    monkeypatch.setattr("firth.text.encode.streams._MOST_UNKNOWN", -100)
    monkeypatch.setattr("firth.jobs.containment.BATCH", 1)


def shingles(text, size):
    words = text.split()
    return {tuple(words[at : at + size]) for at in range(len(words) - size + 1)}


def own_shingles(text, size):
    return shingles(text, min(size, len(text.split()))) if text else set()


@given(texts, st.integers(1, 4), shares, st.sampled_from([None, "60MB"]), st.booleans())
def test_deduplicate_is_the_naive_one(small_blocks, texts, size, threshold, memory, grouped):
    sets, firsts = [own_shingles(text, size) for text in texts], list(range(len(texts)))
    groups = [row % 2 for row in firsts] if grouped else None
    for row, own in enumerate(sets):
        for other in range(row % 2 if grouped else 0, row, 1 + grouped):
            if own and len(own & sets[other]) / len(own | sets[other]) >= threshold:
                low, high = sorted((firsts[row], firsts[other]))
                firsts = [low if first == high else first for first in firsts]
    found = deduplicate(texts, threshold=threshold, ngrams=size, groups=groups, memory=memory)
    assert found.tolist() == firsts


def test_many_words_in_several_parts_of_the_table():
    random = np.random.default_rng(0)
    texts = [" ".join(map(str, random.integers(0, 50, 300))) for _ in range(2000)]
    found = deduplicate([*texts, *(f"{text} said he" for text in texts[::7])], threads=2)
    assert found.tolist() == [*range(2000), *range(0, 2000, 7)]


@given(texts, texts, st.integers(1, 4), shares, st.integers(1, 3))
def test_contained_is_the_naive_one(small_blocks, texts, within, size, threshold, k):
    within, expected = [text.replace("c", "other") for text in within], []
    for query, text in enumerate(texts):
        own, width = own_shingles(text, size), min(size, len(text.split()))
        scores = [len(own & shingles(each, width)) / len(own) for each in within] if own else []
        best = sorted(enumerate(scores), key=lambda pair: -pair[1])[:k]
        expected += [(query, row, pytest.approx(s)) for row, s in best if s >= threshold]
    found = contained(texts, iter(within), threshold=threshold, ngrams=size, k=k)
    assert (found.pairs(), found.n_candidates) == (expected, len(within))


def test_texts_come_from_columns_and_files(tmp_path):
    for name, text in {"a": "To be, or not to be", "b": "A horse! A horse!"}.items():
        (tmp_path / f"{name}.txt").write_text(text)
    for within in (tmp_path, str(tmp_path)):
        assert contained(pa.array(["a HORSE"]), within).to_pandas()["name"].tolist() == ["b"]
    assert deduplicate([tmp_path / "a.txt"] * 2).tolist() == [0, 0]
    assert deduplicate(pl.Series(["x", "X.", "!"])).tolist() == [0, 0, 2]


def test_a_table_is_not_read_as_lines(tmp_path):
    (path := tmp_path / "pages.jsonl").write_text('{"text": "a\\nhorse"}\n')
    for call in (lambda: deduplicate(path), lambda: contained(["a horse"], str(tmp_path))):
        with pytest.raises(InvalidValueError, match=r"pages.jsonl; pass its column"):
            call()


def test_the_long_side_takes_no_more_memory_for_being_longer(monkeypatch):
    def peak(n_documents):
        words = (" ".join(f"w{row}x{at}" for at in range(50)) for row in range(n_documents))
        tracemalloc.start()
        contained(["w7x1 w7x2"], words, threads=1)
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    monkeypatch.setattr("firth.text.encode.blocks.BLOCK_SIZE", 1 << 14)
    monkeypatch.setattr("firth.text.encode.streams._MOST_UNKNOWN", 2000)
    monkeypatch.setattr("firth.jobs.containment.BATCH", 200)
    peak(400)  # compiles
    assert peak(4000) < 1.5 * peak(400)


@pytest.mark.parametrize(
    ("call", "error", "cause"),
    [
        (lambda: deduplicate("one text"), InvalidTypeError, "not one string"),
        (lambda: deduplicate({"a", "b"}), InvalidTypeError, "has no order"),
        (lambda: contained(["a"], [__file__]), InvalidValueError, "names of files"),
        (lambda: link(FIRMS, FIRMS, on="name", groups=["zip"]), InvalidTypeError, "groups must"),
        (lambda: deduplicate(["a"], threshold=0), InvalidValueError, "threshold must lie"),
        (lambda: deduplicate(["a"], groups=[1, 2]), InvalidValueError, "2 values for 1 text"),
        (lambda: contained(["a"], ["a"], ngrams=256), InvalidValueError, "at most 255"),
        (lambda: link(FIRMS, FIRMS, on="firm"), InvalidValueError, "no column 'firm'"),
        (lambda: link(FIRMS, ["a"], on={"name": 0}), InvalidValueError, "weight of 'name'"),
        (lambda: link(FIRMS, {"name": []}, on="name"), InvalidTypeError, "a data frame"),
        (lambda: link(FIRMS, FIRMS, on="name", k=2, one_to_one=True), ValueError, "cannot go"),
        (lambda: link(FIRMS, FIRMS.assign(zip=1), on="name", groups="zip"), ValueError, "one type"),
    ],
)
def test_a_mistake_is_named(call, error, cause):
    with pytest.raises(error, match=cause):
        call()


FIRMS = pd.DataFrame(
    {"id": [7, 8, 9], "name": ["Acme KX-100", "Miller", None], "note": ["", "Ltd", "kx100"]}
).assign(zip=["M4", " ", "LS1"])


def test_fields_are_weighed_and_meet_each_other():
    typed = pl.DataFrame({"id": ["a"], "name": ["KX.100"], "note": ["Miller"]})

    def best(**weights):
        return [pair.right for pair in link(typed, FIRMS, on=weights, name_column="id", k=3)]

    assert best(name=1) == [7]
    assert best(name=1, note=0.2) == [9, 7, 8]


def test_groups_agree_however_they_were_saved(tmp_path):
    pd.DataFrame({"name": ["Acme", "Mill"], "zip": [10115, None]}).to_csv(tmp_path / "left.csv")
    right = pd.DataFrame({"name": ["Acme", "Acme"], "zip": ["20095", "10115 "]})
    assert [pair[:2] for pair in link(tmp_path / "left.csv", right, on="name", groups="zip")] == [
        (0, 1)
    ]
    with pytest.warns(firth.InputWarning, match="share no 'zip': one has '10115'"):
        assert link(tmp_path / "left.csv", right[:1], on="name", groups="zip") == []


def test_days_are_compared_as_they_are_written():
    days = pd.DataFrame({"born": ["1984-05-31"]})
    assert link(days.astype("datetime64[s]"), days, on="born")[0].score == pytest.approx(1)


@pytest.mark.parametrize("step", [1, -1])
def test_copies_on_either_side_take_few_searches(monkeypatch, step):
    searches = []
    monkeypatch.setattr("firth.jobs.linkage._MOST_SLOTS", 4)
    monkeypatch.setattr(
        "firth.jobs.linkage.topk", lambda *x, **y: searches.append(1) or firth.topk(*x, **y)
    )
    sides = [["Acme"] * 200, [f"Acme {number}" for number in range(200)]][::step]
    tables = [pd.DataFrame({"name": names}) for names in sides]
    found = link(*tables, on="name", one_to_one=True)
    assert len(searches) <= 3
    assert found == greedy(link(*tables, on="name", k=200))


def greedy(edges):
    chosen = []
    for edge in sorted(edges, key=lambda edge: (-edge[2], edge[0], edge[1])):
        if all(edge[0] != other[0] and edge[1] != other[1] for other in chosen):
            chosen.append(edge)
    return chosen


records = st.lists(
    st.tuples(st.text("ab ", max_size=4), st.sampled_from(["x", "y", None])), min_size=1, max_size=9
).map(lambda rows: pd.DataFrame(rows, columns=["name", "zip"], dtype=object))


@pytest.mark.filterwarnings("ignore:the tables share no")
@given(records, records, st.sampled_from([None, "zip"]), st.sampled_from([None, 0.5]))
def test_groups_and_assignment_are_the_naive_ones(monkeypatch, left, right, groups, threshold):
    monkeypatch.setattr("firth.jobs.linkage._FIRST_K", 1)
    monkeypatch.setattr("firth.jobs.linkage._MOST_SLOTS", 4)
    edges = link(left, right, on="name", k=9, threshold=threshold)
    if groups:
        agree = ({left.zip[a], right.zip[b]} != {"x", "y"} for a, b, _ in edges)
        edges = [edge for edge, agrees in zip(edges, agree, strict=True) if agrees]
    options = {"on": "name", "groups": groups, "threshold": threshold}
    assert link(left, right, k=9, **options) == edges
    assert link(left, right, one_to_one=True, **options) == greedy(edges)


@given(st.lists(st.lists(st.integers(0, 3), min_size=3, max_size=3), min_size=1, max_size=6))
def test_one_to_one_takes_the_best_pairs_first(table):
    found = firth.topk(table, np.eye(3), k=2, metric="dot")
    chosen = found.one_to_one()
    assert isinstance(chosen, Neighbors)
    assert (chosen.indices.shape, chosen.pairs()) == (
        (len(table), 1),
        sorted(greedy(found.pairs())),
    )


@pytest.mark.parametrize(
    ("tables", "field", "least"), [("abt-buy", "name", 0.96), ("amazon-google", "title", 0.71)]
)
def test_real_products_are_linked(data, tables, field, least):
    left, right, matches = (
        data / "linkage" / tables / f"{name}.csv.xz" for name in ("left", "right", "matches")
    )
    with lzma.open(matches, "rt") as file:
        true = {tuple(line.split()[0].split(",")) for line in file.readlines()[1:]}
    found = link(left, right, on={field: 1, "description": 0.5}, name_column="id", one_to_one=True)
    right_so_far = np.cumsum([pair[:2] in true for pair in found])
    assert (2 * right_so_far / (np.arange(len(found)) + 1 + len(true))).max() >= least
