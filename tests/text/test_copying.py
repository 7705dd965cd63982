import csv
import gzip
import io
import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from firth.text.io.copying import check_copy, copy_records
from firth.text.io.files import FileReader
from firth.text.io.options import ReadOptions


def reader_of(folder, files, **options):
    for name, content in files.items():
        (folder / name).write_bytes(content)
    return FileReader([folder / name for name in files], ReadOptions(**options))


def copied(folder, files, keep, to="out", **options):
    copy_records(reader_of(folder, files, **options), np.array(keep, bool), folder / to)
    return (folder / to).read_bytes()


@pytest.mark.parametrize(
    ("content", "keep", "expected", "options"),
    [
        (b"\xef\xbb\xbfa\r\nb\rc\n\nd", [0, 1, 0, 1, 1], b"\xef\xbb\xbfb\r\n\nd", {}),
        (b"a\xff\x85\nb\n\n", [1, 0], b"a\xff\x85\n\n", {"errors": "replace"}),
        ("a\r\nĊ\r\n".encode("utf-16"), [0, 1], "Ċ\r\n".encode("utf-16"), {"encoding": "utf-16"}),
        (
            b'May\r\nid,t\r\n1,"a\r\n\rb"\r\n\r\n2, "c"\r\n3,"d\ne"',
            [0, 1, 1],
            b'May\r\nid,t\r\n\r\n2, "c"\r\n3,"d\ne"',
            {"column": "t"},
        ),
        (b'{"t":1.50}\n\n{ "t": "\\u00e9" }\n', [0, 1], b'\n{ "t": "\\u00e9" }\n', {"column": "t"}),
    ],
)
def test_bytes_are_kept(any_blocks, tmp_path, content, keep, expected, options):
    assert copied(tmp_path, {"a": content}, keep, **options) == expected
    assert copied(tmp_path, {"a": content}, np.ones(len(keep)), **options) == content


def test_many_files(tmp_path):
    files = {"a.csv": b"id,t\r\n1,a", "b.csv.gz": gzip.compress(b"\xef\xbb\xbfid,t\n2,b\n3,c\n")}
    packed = copied(tmp_path, files, [1, 0, 1], "out.csv.gz", column="t")
    assert gzip.decompress(packed) == b"id,t\r\n1,a\r\n3,c\n"


def as_csv(texts):
    csv.writer(out := io.StringIO()).writerows([("id", "t"), *enumerate(texts)])
    return out.getvalue()


WRITERS = {
    "txt": "\n".join,
    "csv": as_csv,
    "jsonl": lambda texts: "\n\r\n".join(json.dumps({"t": text}) for text in texts),
}


@given(
    st.lists(st.lists(st.text('ab ,"\r\n\x85', max_size=6), max_size=4), min_size=1, max_size=3),
    st.sampled_from(list(WRITERS)),
    st.randoms(),
)
def test_the_copy_reads_as_the_chosen_records(any_blocks, tmp_path, parts, suffix, random):
    files = {f"{n}.{suffix}": WRITERS[suffix](part).encode() for n, part in enumerate(parts)}
    options = {} if suffix == "txt" else {"column": "t"}
    texts = list(reader_of(tmp_path, files, **options).texts())
    keep = [random.random() < 0.6 for _ in texts]
    expected = [text.strip() for text, stays in zip(texts, keep, strict=True) if stays]
    while suffix == "txt" and expected[-1:] == [""]:  # blank lines at the end are no documents
        expected.pop()
    again = {f"again.{suffix}": copied(tmp_path, files, keep, **options)}
    assert list(map(str.strip, reader_of(tmp_path, again, **options).texts())) == expected


def test_parquet_keeps_its_schema(tmp_path):
    pa, pq = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")
    kinds = pa.array(["x", "y"]).dictionary_encode()
    table = pa.table({"t": ["a", "b"], "n": [[{"k": 1}], None], "kind": kinds}, metadata={"a": "b"})
    pq.write_table(table, out := io.BytesIO(), compression="zstd")
    files = dict.fromkeys(["a.parquet", "b.parquet"], out.getvalue())
    copied(tmp_path, files, [0, 1, 1, 0], "out.parquet", column="t")
    found = pq.read_table(tmp_path / "out.parquet")
    assert found.schema.equals(pq.read_schema(tmp_path / "a.parquet"), check_metadata=True)
    assert found.to_pylist() == table.to_pylist()[::-1]


@pytest.mark.parametrize(
    ("files", "to", "options", "message"),
    [
        ({"a": b"a"}, "a", {}, "is one of the inputs"),
        ({"a": b"a"}, "out", {"unit": "sentence"}, "cannot be copied"),
        ({"a.html": b"a"}, "out", {}, "cannot be copied"),
        ({"a.json": b'[{"t": "a"}]'}, "out", {"column": "t"}, "convert it to JSON Lines"),
        ({"a": b"t,u\n", "b": b"u,t\n"}, "out", {"column": "t"}, "different columns"),
        ({"a": b"t,u\n", "b": b'{"t": 1}'}, "out", {"column": "t"}, "different formats"),
        ({"a.csv": b"t,u\n"}, "out.parquet", {"column": "t"}, "should end in .csv"),
    ],
)
def test_what_cannot_be_copied(tmp_path, files, to, options, message):
    with pytest.raises(ValueError, match=message):
        check_copy(reader_of(tmp_path, files, **options), tmp_path / to)


@pytest.mark.parametrize("keep", [[1], [1, 1, 1]])
def test_a_file_that_has_changed_leaves_no_output(tmp_path, keep):
    with pytest.raises(ValueError, match="no longer hold"):
        copied(tmp_path, {"a": b"a\nb\n"}, keep)
    assert [path.name for path in tmp_path.iterdir()] == ["a"]
