import bz2
import gzip
import io
import itertools
import lzma
import random
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from firth import Corpus, Tokenizer
from tests import naive_text as naive
from tests.text.helpers import spelled

TEXT = "\nCafé one\n\n \t\ntwo\nthree four"
UNITS = {
    "line": [[], ["café", "one"], [], [], ["two"], ["three", "four"]],
    "paragraph": [["café", "one"], ["two", "three", "four"]],
    "file": [["café", "one", "two", "three", "four"]],
}
SAVED_AS = {
    "no final newline": TEXT.encode(),
    "final blank lines": (TEXT + "\n\n  \n").encode(),
    "byte-order mark": TEXT.encode("utf-8-sig"),
    "crlf": TEXT.replace("\n", "\r\n").encode(),
    "cr": TEXT.replace("\n", "\r").encode(),
    "nfd": unicodedata.normalize("NFD", TEXT).encode(),
    "gzip": gzip.compress(TEXT.encode()),
    "bzip2": bz2.compress(TEXT.encode()),
    "xz": lzma.compress(TEXT.encode()),
}


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return [folder / name for name in files]


@pytest.mark.parametrize("way", SAVED_AS)
def test_files_as_people_save_them(any_blocks, tmp_path, way):
    paths = write(tmp_path, {"text": SAVED_AS[way]})
    for unit, expected in UNITS.items():
        assert spelled(Corpus.from_files(paths * 2, unit=unit)) == expected * 2


@given(st.text("ab é\n\n\n", max_size=40))
def test_units_agree_with_naive(any_blocks, tmp_path, text):
    (path,) = write(tmp_path, {"text": text})
    lines = [naive.features(line) for line in text.rstrip().splitlines()]
    runs = [list(itertools.chain(*run)) for full, run in itertools.groupby(lines, bool) if full]
    assert spelled(Corpus.from_files(path)) == lines
    assert spelled(Corpus.from_files(path, unit="paragraph")) == runs
    bigrams = Corpus.from_files(path, unit="file", tokenizer=Tokenizer(ngrams=(2, 2)))
    assert spelled(bigrams) == [naive.features(text, ngrams=(2, 2))]


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-be", "utf-32", "cp1252"])
def test_named_encodings(any_blocks, tmp_path, encoding):
    paths = write(tmp_path, {"text": TEXT.encode(encoding)})
    assert spelled(Corpus.from_files(paths, encoding=encoding)) == UNITS["line"]


@pytest.mark.parametrize(
    ("content", "encoding", "line"),
    [
        ("a\r\nb\r\ncafé au".encode("cp1252"), "utf-8-sig", 3),
        ("a\né".encode()[:-1], "utf-8-sig", 2),
        ("a b".encode("utf-16"), "utf-8-sig", 1),
        ("a b".encode("utf-16-le"), "utf-8-sig", 1),
        ("a b".encode("utf-16-be"), "cp1252", 1),
        ("привет".encode("utf-16-le"), "utf-8-sig", 1),
        ("漢字".encode("utf-16"), "latin-1", 1),
        ("é".encode("utf-8-sig"), "latin-1", 1),
        (b"no mark!", "utf-16", 1),
        (b"%PDF\n\n\0\1", "utf-8-sig", 3),
    ],
)
def test_wrong_encodings_and_binary_files(any_blocks, tmp_path, content, encoding, line):
    paths = write(tmp_path, {"good.txt": b"", "bad.txt": content})
    with pytest.raises(ValueError, match=rf"bad\.txt, line {line} .*binary.*encoding option"):
        Corpus.from_files(paths, encoding=encoding)


@pytest.mark.parametrize(("suffix", "way"), [("gz", "gzip"), ("bz2", "bzip2"), ("xz", "xz")])
def test_damaged_archives(tmp_path, suffix, way):
    for content in (SAVED_AS[way][:-9], b"not compressed, whatever the name says"):
        with pytest.raises(ValueError, match=rf"text\.{suffix} cannot be read .* damaged"):
            Corpus.from_files(write(tmp_path, {f"text.{suffix}": content}))


@pytest.mark.parametrize("text", ["BZh", "BZh9 starts bzip2", ""])
def test_text_may_start_as_bzip2_does(tmp_path, text):
    paths = write(tmp_path, {"plain.txt": text.encode(), "packed": bz2.compress(text.encode())})
    assert spelled(Corpus.from_files(paths, unit="file")) == [text.lower().split()] * 2


PACKERS = {"gz": gzip.compress, "bz2": bz2.compress, "xz": lzma.compress}


@pytest.mark.parametrize("padding", [b"", bytes(8)])
@pytest.mark.parametrize("suffix", PACKERS)
def test_later_compressed_streams(any_blocks, tmp_path, suffix, padding):
    first, second = map(PACKERS[suffix], [b"one\n", b"two\n"])
    paths = write(tmp_path, {f"text.{suffix}": first + padding + second + padding})
    assert spelled(Corpus.from_files(paths)) == [["one"], ["two"]]
    for damaged in (b"?" + second[1:], second[:-5], second[:14] + b"????" + second[18:]):
        with pytest.raises(ValueError, match=rf"text\.{suffix} cannot be read"):
            Corpus.from_files(write(tmp_path, {f"text.{suffix}": first + padding + damaged}))


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("a.tar.gz", "an archive; unpack it"),
        ("a.ZIP", "an archive; unpack it"),
        ("a.srt", "SRT subtitles"),
        ("a.vtt.xz", "WebVTT subtitles"),
        ("a.ass", "subtitles"),
        ("a.conll", "a CoNLL file"),
        ("a.rtf", "RTF"),
        ("a.docx", "export it as text or CSV"),
        ("a.conllu", "CoNLL-U file, so it needs the column option"),
        ("a.vrt", "vertical file, so it needs the column option"),
    ],
)
def test_other_formats_are_named(tmp_path, name, message):
    for paths in (write(tmp_path, {name: "1\n00:00:01 words"}), tmp_path):
        with pytest.raises(ValueError, match=f"{name} is .*{message}"):
            Corpus.from_files(paths)


PAGE = """<!DOCTYPE html><html><head><style>p {color: red}</style></head><body><h1>Head</h1><p
class="a"><b>W</b>ord
caf&eacute;<script>var x</script></p><!-- no --><ol><li>one<li>two</ol><table><td>c<td>d</table>"""


def test_html(any_blocks, tmp_path):
    pytest.importorskip("resiliparse")
    paths = write(tmp_path, {"page.HTM.gz": gzip.compress(PAGE.encode()), "empty.html": ""})
    blocks = [["head"], ["word", "café"], ["one"], ["two"], ["c", "d"]]
    for unit in ("line", "paragraph", "sentence"):
        assert spelled(Corpus.from_files(paths, unit=unit)) == blocks
    assert spelled(Corpus.from_files(tmp_path)) == [[], list(itertools.chain(*blocks))]


def test_xml(tmp_path):
    text = '<?xml version="1.0"?><a n="no"><b>One</b><b>caf&#233;<![CDATA[ <two>]]></b><!--x--></a>'
    paths = write(tmp_path, {"a.xml": text})
    assert spelled(Corpus.from_files(tmp_path)) == [["one", "café", "two"]]
    with pytest.raises(ValueError, match="is markup, which has no columns"):
        Corpus.from_files(paths, column="b")
    with pytest.raises(ValueError, match=r"a\.xml is not well-formed XML: .* line 2"):
        Corpus.from_files(write(tmp_path, {"a.xml": "<a>\n<b></a>"}))


def test_a_folder_of_tables_has_other_files(tmp_path):
    notes = ["_SUCCESS", "_metadata", "_common_metadata", "README.md", "LICENSE", "_temporary/0"]
    tables = {"_a.jsonl": '{"text": "a"}', "year=1/part-0": '{"text": "b"}'}
    write(tmp_path, dict.fromkeys(notes, "note") | tables)
    assert spelled(Corpus.from_files(tmp_path, column="text")) == [["a"], ["b"]]
    assert len(Corpus.from_files(tmp_path, unit="file")) == 8


def test_a_few_bad_bytes(any_blocks, tmp_path):
    paths = write(tmp_path, {"text": b"caf\xc3\xa9\r\none\xfftwo\n\xc3"})
    with pytest.raises(ValueError, match=r"line 2 .*errors='replace'"):
        Corpus.from_files(paths)
    assert spelled(Corpus.from_files(paths, errors="replace")) == [["café"], ["one", "two"], []]
    assert spelled(Corpus.from_files(paths, errors="ignore")) == [["café"], ["onetwo"]]


def test_folders(tmp_path):
    files = {"b.txt": "b\nb", "a/z.v2.txt.gz": gzip.compress(b"z"), "c": "", ".git/x": b"\0"}
    write(tmp_path, files | {".DS_Store": b"\0"})
    (tmp_path / "a" / "loop").symlink_to(tmp_path / "a")
    corpus = Corpus.from_files(tmp_path)
    assert (corpus.names, spelled(corpus)) == (["z.v2", "b", "c"], [["z"], ["b", "b"], []])
    assert Corpus.from_files(str(tmp_path), unit="line").names == range(3)
    assert Corpus.from_files([tmp_path / "b.txt", tmp_path / "a"]).names == [0, 1, "z.v2"]


def test_the_working_folder_is_no_label(tmp_path, monkeypatch):
    write(tmp_path, {"n.txt": "a", "sub/m.txt": "b"})
    monkeypatch.chdir(tmp_path)
    assert Corpus.from_files(["n.txt", "sub"]).labels["folder"].tolist() == [None, "sub"]


def test_files_that_share_a_stem(tmp_path):
    paths = write(tmp_path, dict.fromkeys(["a/x.txt", "b/x.txt", "b/y.txt", "z.md", "z.txt"], ""))
    assert Corpus.from_files(tmp_path).names == ["a/x", "b/x", "y", *map(str, paths[3:])]


@pytest.mark.parametrize("way", ["crlf", "gzip"])
def test_standard_input(monkeypatch, way):
    stdin = io.TextIOWrapper(io.BufferedReader(io.BytesIO(SAVED_AS[way])))
    monkeypatch.setattr("sys.stdin", stdin)
    totals = set()
    corpus = Corpus.from_files("-", progress=lambda _, total: totals.add(total))
    assert (spelled(corpus), totals, stdin.closed) == (UNITS["line"], {0}, False)


def test_progress_counts_bytes(any_blocks, tmp_path):
    write(tmp_path, {"a": "a " * 20, "b": "b " * 5})
    reports = []
    Corpus.from_files(tmp_path, progress=lambda *report: reports.append(report))
    assert reports == sorted(reports)
    assert reports[-1] == (50, 50)


def test_a_long_token_is_placed(tmp_path):
    paths = write(tmp_path, {"a": "a\nb", "b": "a\nb\n" + "x" * (2**20 + 1)})
    with pytest.raises(ValueError, match="b, line 3 holds a token"):
        Corpus.from_files(paths)


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"paths": "absent.txt"}, FileNotFoundError, "absent.txt"),
        ({"paths": ""}, FileNotFoundError, "No such file"),
        ({"paths": []}, ValueError, "at least one"),
        ({"paths": [3]}, TypeError, "must hold paths"),
        ({}, ValueError, "holds no files"),
        ({"unit": "word"}, ValueError, "unit must be one of"),
        ({"unit": "line", "column": "text"}, ValueError, "go with the column"),
        ({"name_column": "id"}, ValueError, "name_column needs the column"),
        ({"column": -2}, TypeError, "name from the header or a position"),
        ({"column": []}, ValueError, "at least one column"),
        ({"column": "text", "quoting": "no"}, TypeError, "quoting must be True or False"),
        ({"quoting": False}, ValueError, "quoting needs the column"),
        ({"errors": "skip"}, ValueError, "errors must be 'strict', 'replace'"),
        ({"encoding": "utf\udcff"}, ValueError, "must name a text encoding"),
        ({"column": "text", "delimiter": "||"}, ValueError, "one character"),
        ({"encoding": "hex"}, ValueError, "must name a text encoding"),
    ],
)
def test_bad_arguments(tmp_path, options, error, message):
    with pytest.raises(error, match=message):
        Corpus.from_files(**({"paths": tmp_path} | options))


def test_fuzzed_files_are_read_or_refused_by_name(any_blocks, tmp_path):
    rng = random.Random(0)
    samples = [
        *SAVED_AS.values(),
        b'id,text\n1,"a\nb"\n2,c\n',
        b'{"text": "a\\ud800"}\n{"text": 1}',
    ]
    outcomes = set()
    for _ in range(400):
        content = bytearray(rng.choice(samples))
        for _ in range(rng.randrange(3)):
            at = rng.randrange(len(content) + 1)
            content[at : at + rng.randrange(3)] = rng.choices(b'"\n\r\t,;{[\\a \0\xc3\xff', k=2)
        options = rng.choice([{"unit": unit} for unit in UNITS] + [{"column": "text"}] * 3)
        try:
            corpus = Corpus.from_files(write(tmp_path, {"fuzzed": bytes(content)}), **options)
        except ValueError as error:
            outcomes.add(str(error).startswith(str(tmp_path / "fuzzed")) and "refused")
        else:
            outcomes.add(corpus.vocabulary.counts.sum() == corpus.offsets[-1] and "read")
    assert outcomes == {"read", "refused"}


def test_a_corpus_is_not_written_over_its_text(tmp_path):
    path = tmp_path / "a.txt"
    path.write_text("red fox")
    for paths in (path, tmp_path):
        with pytest.raises(ValueError, match="is one of the inputs"):
            Corpus.from_files(paths, to=path)
    assert path.read_text() == "red fox"


def test_files_and_texts_are_told_apart(tmp_path):
    with pytest.raises(TypeError, match="from_texts reads its lines"):
        Corpus.from_files(io.StringIO("red fox"))
    with pytest.raises(TypeError, match="from_files reads files"):
        Corpus.from_texts([tmp_path])


def test_an_empty_element_of_xhtml_hides_no_text(tmp_path):
    page = '<html><head><title/><script src="a.js" /></head><body><p>A fool</p></body></html>'
    (tmp_path / "a.xhtml").write_text(page)
    assert Corpus.from_files(tmp_path / "a.xhtml").vocabulary.words == ["a", "fool"]
