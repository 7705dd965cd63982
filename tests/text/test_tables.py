import datetime
import gzip

import pytest

from firth import Corpus
from firth.text.io.tables.columns import column_names, read_columns
from firth.text.io.tables.lists import read_frequencies, read_words


@pytest.fixture
def write(tmp_path):
    def write(content, name="table"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / name

    return write


def test_columns_of_text_files(write):
    path = write(gzip.compress(b"Title\r\nID;Name\r\n7; a \r\n8;\r\n"), "a.csv.gz")
    assert read_columns(path, ["name", "id"]) == {"name": ["a", None], "id": ["7", "8"]}
    assert column_names(path) == ["ID", "Name"]
    path = write('{"id": 7, "a": {"b": 0.5}}\n{"id": 8, "a": {"b": NaN}}\n')
    wanted = {"document": "id", "on": ["a.b", "id"], "time": None}
    assert read_columns(path, wanted) == {"id": [7, 8], "a.b": [0.5, None]}
    assert column_names(path) == ["id", "a.b"]
    for content in ("id,name\n1,a\n", '{"id": 1}'):
        with pytest.raises(ValueError, match=r"no column 'user'.* the document option"):
            read_columns(write(content), {"item": "id", "document": "user"})


def test_columns_of_frames_and_parquet(tmp_path):
    pa, pq, pd, pl = map(pytest.importorskip, ["pyarrow", "pyarrow.parquet", "pandas", "polars"])
    data = {"ID": [7, 8], "day": [datetime.date(2020, 5, 1), None]}
    pq.write_table(pa.table(data), path := tmp_path / "a.parquet")
    assert read_columns(path, ["ID", "day"]) == data
    for table in (path, pa.table(data), pd.DataFrame(data), pl.DataFrame(data)):
        assert pa.array(read_columns(table, ["id"])["id"]).to_pylist() == [7, 8]
        assert column_names(table) == ["ID", "day"]
        with pytest.raises(ValueError, match="no column 'x'; the on option can name: 'ID', 'day'"):
            read_columns(table, {"on": "x"})
    with pytest.raises(TypeError, match="data frame or the path"):
        read_columns(data, ["ID"])


@pytest.mark.parametrize(
    ("content", "name"),
    [
        ("the\t6000\n1599\t20\n#tag\t3\n", "a"),
        ("\ufeffthe 6000\r\n\r\n1599 20\r\n#tag 3", "a"),
        ("   6000 the\n     20 1599\n      3 #tag\n", "a"),
        ("Words of May\nthe\t5,000\n1599\t20\n#tag\t3\nthe\t1000\n", "a"),
        ("the\t6e+03\n1599\t20.0\n#tag\t3\nTotal\t6 023\n", "a"),
        ('{"the": 6000,\n"1599": 20, "#tag": 3}', "a.json"),
        ("the\tDET\t6000\n1599\tNUM\t20\n#tag\tX\t3\n", "a"),
        ("rank;Word;Frequency\n1;the;6000\n2;1599;20\n3;#tag;3\n", "a.csv"),
        ('word,count,documents,rate\n"the",6000,9,0.9\n1599,20,2,1e-3\n#tag,3,1,0\n', "a.csv"),
        (
            '[{"word":"the","count":6000},{"word":"1599","count":20},{"word":"#tag","count":3}]',
            "a.json",
        ),
    ],
)
def test_frequency_lists(write, content, name):
    assert read_frequencies(write(content, name)) == {"the": 6000, "1599": 20, "#tag": 3}


@pytest.mark.parametrize(
    "content",
    [
        "",
        "the\nof\n",
        "1 5 9\n2 5\n",
        "It was in 1599\nand it was late\n",
        "Chapter 1\nIt was late.\nHe came.\n",
        "id,text\n1,good film\n2,bad\n3,fine\n4,so so\n5,no\n",
    ],
)
def test_a_text_is_no_frequency_list(write, content):
    assert read_frequencies(write(content)) is None


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a 1\n" * 9 + "b\n", "line 10 must hold just a word"),
        ("a 1 2\n", "unclear which column"),
        ("a\t6.000\nb\t3\n", "line 1 must hold just a word and its whole count"),
        ("word,count\na,1\n,2\n", "record 2 must hold"),
    ],
)
def test_a_broken_frequency_list(write, content, message):
    with pytest.raises(ValueError, match=message):
        read_frequencies(write(content))


def test_a_frequency_list_that_is_read_as_text(write, recwarn):
    Corpus.from_files(write("Room 1\nRoom 2\n"))
    Corpus.from_files(path := write("the\t6000\nof\t3\n"), unit="line")
    assert not recwarn
    with pytest.warns(UserWarning, match="looks like a frequency list"):
        assert len(Corpus.from_files(path)) == 2


def test_word_lists(write):
    assert read_words(write("the 3\ncat\t2\n")) == ["the", "cat"]
    assert read_words(write(" new york \n\n1599\nb\nb\n")) == ["new york", "1599", "b"]
    assert read_words(write('new york\t3\n"\t2\n')) == ["new york", '"']
    assert read_words(write("new york 3\nb 2\nc 1\n")) == ["new york", "b", "c"]
