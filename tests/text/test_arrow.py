import gzip
import uuid

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from firth import Corpus, DocumentSpace, FirthError
from firth.text.io.arrow import arrow_column
from tests.text.helpers import contents, spelled

pa, pq = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")
pd, pl = pytest.importorskip("pandas"), pytest.importorskip("polars")

COLUMNS = {
    "array": lambda texts: pa.array(texts, pa.string()),
    "slice": lambda texts: pa.array(["no", *texts, "no"], pa.large_string())[1:-1],
    "chunks": lambda texts: pa.chunked_array([texts[:1], [], texts[1:]], pa.string()),
    "dictionary": lambda texts: pa.array(texts, pa.string()).dictionary_encode(),
    "pandas": lambda texts: pd.Series(texts, dtype="string[pyarrow]"),
    "pandas on Arrow": lambda texts: pd.Series(texts, dtype=pd.ArrowDtype(pa.string())),
    "polars": lambda texts: pl.Series(texts, dtype=pl.String),
    "polars categories": lambda texts: pl.Series(texts, dtype=pl.Categorical),
}


@given(st.lists(st.text("aB é\n𝒜", max_size=20), max_size=6), st.sampled_from(list(COLUMNS)))
def test_a_column_gives_what_a_list_does(any_blocks, texts, kind):
    column = COLUMNS[kind](texts)
    assert contents(Corpus.from_texts(column)) == contents(Corpus.from_texts(texts))


@pytest.mark.parametrize("kind", COLUMNS)
def test_a_column_is_read_from_its_buffers_and_may_miss_nothing(kind):
    assert arrow_column(COLUMNS[kind](["a", "b"])).to_pylist() == ["a", "b"]
    with pytest.raises(TypeError, match="position 1 holds None"):
        Corpus.from_texts(COLUMNS[kind](["a", None]))


def test_other_columns():
    assert spelled(Corpus.from_texts(pd.Series(["a b"], dtype=object))) == [["a", "b"]]
    for wrong in (
        pa.array([1]),
        pl.Series([1]),
        pd.DataFrame({"a": ["b"]}),
        pa.table({"a": ["b"]}),
    ):
        with pytest.raises(FirthError, match="texts must"):
            Corpus.from_texts(wrong)


def test_bytes_that_only_claim_to_be_utf8():
    buffers = [None, pa.py_buffer(np.array([0, 2], np.int32)), pa.py_buffer(b"\xf7\xff")]
    with pytest.raises(ValueError, match="texts is not valid UTF-8"):
        Corpus.from_texts(pa.Array.from_buffers(pa.string(), 1, buffers))


@pytest.fixture
def parquet(tmp_path):
    records = [
        {"id": 7, "Title": "One", "meta": {"body": "é b"}, "tags": ["x"]},
        {"id": 8, "Title": None, "meta": None, "tags": []},
        {"id": 9, "Title": "Three", "meta": {"body": None}, "tags": []},
    ]
    pq.write_table(pa.Table.from_pylist(records), tmp_path / "a.parquet", row_group_size=2)
    return tmp_path / "a.parquet"


def test_parquet(parquet):
    corpus = Corpus.from_files(parquet, column=["title", "meta.body"], name_column="id")
    assert (corpus.names, spelled(corpus)) == (["7", "8", "9"], [["one", "é", "b"], [], ["three"]])
    assert spelled(Corpus.from_files(parquet, column=1)) == [["one"], [], ["three"]]


@pytest.mark.parametrize(
    ("column", "message"),
    [
        (None, "needs the column option, which can name: 'id', 'Title', 'meta.body', 'tags'"),
        ("text", "has no column 'text'; the column option can name: 'id'"),
    ],
)
def test_parquet_columns_that_hold_no_text(parquet, column, message):
    with pytest.raises(ValueError, match=f"a.parquet .*{message}"):
        Corpus.from_files(parquet, column=column)


@pytest.mark.parametrize("kind", [pa.list_(pa.string()), pa.large_list(pa.large_string())])
def test_parquet_lists_nan_and_uuids(tmp_path, kind):
    ids = [uuid.UUID(int=n) for n in range(3)]
    table = {
        "text": pa.array([["a", None, "b"], None, ["c"]], kind),
        "id": pa.array([each.bytes for each in ids], pa.uuid()),
        "score": [0.5, np.nan, None],
    }
    pq.write_table(pa.table(table), path := tmp_path / "a.parquet")
    corpus = Corpus.from_files(path, column="text", name_column="id", label_columns=["score"])
    assert (spelled(corpus), corpus.names) == ([["a", "b"], [], ["c"]], list(map(str, ids)))
    assert corpus.labels["score"].tolist() == ["0.5", None, None]
    with pytest.raises(ValueError, match=r"holds .*list.* under 'text'; the name_column option"):
        Corpus.from_files(path, column="id", name_column="text")


def test_parquet_checksums(tmp_path):
    table, path = pa.table({"text": ["red fox"]}), tmp_path / "a.parquet"
    pq.write_table(table, path, compression="none", write_page_checksum=True)
    path.write_bytes(path.read_bytes().replace(b"red fox", b"rod fox", 1))
    with pytest.raises(ValueError, match=r"damaged Parquet file: .*checksum"):
        Corpus.from_files(path, column="text")


def test_damaged_parquet(parquet):
    whole = parquet.read_bytes()
    for content in (whole[:-9], b"", whole[:4] + b"\xff" * 60 + whole[64:]):
        parquet.write_bytes(content)
        with pytest.raises(FirthError, match=r"a\.parquet is (no|a damaged) Parquet file"):
            Corpus.from_files(parquet, column="id")


COUNTS = {"fool": [1, 0], "wit": [2, 3]}
FRAMES = {
    "index": pd.DataFrame(COUNTS, index=["a", "b"]),
    "nullable": pd.DataFrame(COUNTS, index=["a", "b"], dtype="Int64"),
    "sparse": pd.DataFrame(COUNTS, index=["a", "b"]).astype(pd.SparseDtype(int, 0)),
    "column": pd.DataFrame({"play": ["a", "b"]} | COUNTS),
    "polars": pl.DataFrame({"play": ["a", "b"]} | COUNTS),
    "arrow": pa.table({"play": ["a", "b"]} | COUNTS),
}


@pytest.mark.parametrize("kind", FRAMES)
def test_a_data_frame_of_counts_brings_its_labels(kind):
    space = DocumentSpace.from_counts(FRAMES[kind], weighting="count")
    assert (space.names, space.vocabulary.words) == (["a", "b"], ["fool", "wit"])
    assert space.vectors.toarray().tolist() == [[1, 2], [0, 3]]
    renamed = DocumentSpace.from_counts(FRAMES[kind], ["x", "y"], ["p", "q"])
    assert (renamed.names, renamed.vocabulary.words) == (["x", "y"], ["p", "q"])


def test_counts_without_labels():
    assert DocumentSpace.from_counts(pd.DataFrame([[1, 2]])).vocabulary.words == ["0", "1"]
    with pytest.raises(TypeError, match="terms must be given, unless table is a data frame"):
        DocumentSpace.from_counts([[1, 2]])


def test_a_parquet_file_that_was_packed_whole_says_so(tmp_path):
    pq.write_table(pa.table({"text": ["a"]}), path := tmp_path / "a.parquet.gz")
    assert len(Corpus.from_files(path, column="text")) == 1
    path.write_bytes(gzip.compress(path.read_bytes()))
    with pytest.raises(ValueError, match="must be unpacked first"):
        Corpus.from_files(path, column="text")
