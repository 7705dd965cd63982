"""A mistake gets one line that names its cause, and costs no file."""

import zipfile
from pathlib import Path

import pytest

from firth.cli import describe
from firth.errors import Argument, InvalidValueError


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("wrods", "'words'"),
        ("words texts", "'--output'. (see 'firth words --help')"),
        ("words texts -o m --min-cont 1", "--min-count"),
        ("words texts -o m --min-count 99", "occurs --min-count 99 times"),
        ("words texts -o m --weighting magic", "'magic' is not one of 'ppmi'"),
        ("words texts -o m --window wide", "'wide' is not a whole number"),
        ("words texts -o m --window 3 --decay 1,2", "--decay must list 3 weights"),
        ("words texts -o m --window document --decay linear", "--decay must be flat"),
        ("words texts -o m --decay steep", "'steep' is not flat"),
        ("words texts -o m --seed 1", "--seed needs --dim"),
        ("words texts -o m --vocabulary lines.txt --max-size 3", "--max-size cannot go with"),
        ("index texts -o m --k1 1.5", "--k1 needs --weighting bm25"),
        ("index absent -o m --weighting bm25 --b 2", "--b must"),
        ("index texts -o m --min-df 9", "no word is left by --min-df 9"),
        ("index texts -o m --max-df 1.5", "as a share, must be at most 1"),
        ("index texts -o m --ngrams 2,1", "the smaller first"),
        ("index texts -o m --pattern '('", "--pattern '(' is not a regular expression"),
        ("index texts -o m --encoding ebcdic9", "--encoding must name a text encoding"),
        ("index texts -o m --name-column id", "--name-column needs the --column option"),
        ("index texts -o m --column a --unit line", "--unit 'line' cannot go with the --column"),
        ("index texts -o m --column a", "Set the --column option to a name in the header"),
        ("index latin.txt -o m", "latin.txt, line 1 is not utf-8"),
        ("index latin.txt -o m", "with the --encoding option"),
        ("index wide.txt -o m", "needs another --encoding"),
        ("index - -o m", "found no words in standard input"),
        ("index 'no\x1b\nsuch' -o m", r"no\x1b\nsuch: No such file"),
        ("similar m cat", "m: No such file"),
        ("similar lines.txt cat", "lines.txt is not a firth model"),
        ("similar m cat -k 0", "'-k'"),
        ("similar m cat --json --csv", "only one of"),
        ("words texts -o m --weighting count --add-k 1", "--add-k needs --weighting ppmi"),
        ("vocabulary texts --list-encoding cp1252", "--list-encoding has no effect"),
        ("vocabulary - --column a --label-columns b", "--label-columns has no effect"),
        ("frequencies texts -w cat -k 1", "-k has no effect"),
        ("demo --column text", "--column needs FILES"),
        pytest.param(f"collocations texts --span {10**400}", "--span must be at most", id="huge"),
        ("export glove texts -o m --vocab-file ./m", "two files"),
    ],
)
def test_without_a_model(shell, line, cause):
    Path("latin.txt").write_bytes(b"caf\xe9 noir")
    Path("wide.txt").write_bytes("coffee".encode("utf-16-le"))
    assert cause in shell.error(line)
    assert not Path("m").exists()


def test_with_a_model(built):
    built("encode texts -o corpus.npz")
    Path("cut.npz").write_bytes(Path("words.npz").read_bytes()[:-9])
    for line, cause in [
        ("similar words.npz kign", "firth: unknown word 'kign'; did you mean 'king'?"),
        ("similar words.npz 0 --row", "--row is for documents"),
        (f"similar index.npz {'9' * 5000}", "unknown document"),
        ("search index.npz cat --among corpus.npz", "not a list"),
        ("table index.npz --row", "none is named"),
        ("evaluate words.npz lines.txt --method add", "--method needs --analogies"),
        ("similar corpus.npz cat", "corpus.npz holds a corpus"),
        ("similar cut.npz cat", "cut short"),
        ("search words.npz cat", "from 'firth index'"),
        ("associates index.npz cat", "from 'firth words'"),
        ("associates dense.npz cat", "dense"),
        ("collocations words.npz", "holds no text"),
        ("match index.npz corpus.npz", "needs the text itself"),
        ("export word2vec words.npz -o m", "'firth reduce'"),
        ("evaluate words.npz lines.txt --max-size 5", "--max-size needs --analogies"),
    ]:
        assert cause in built.error(line)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("index lines.txt -o nowhere/m", "nowhere/m: There is no folder"),
        ("index lines.txt -o texts", "texts: Is a folder"),
        ("index lines.txt -o -", "must be a file"),
        ("index lines.txt -o texts/../lines.txt", "one of the inputs"),
        ("index lines.txt -o link", "one of the inputs"),
        ("words texts -o texts/cats.txt", "one of the inputs"),
        ("encode texts -o lines.txt --stopwords lines.txt", "one of the inputs"),
        ("reduce lines.txt -o lines.txt", "one of the inputs"),
        ("export glove lines.txt -o m --vocab-file lines.txt", "one of the inputs"),
        ("index -o texts/cats.txt texts/dogs.txt", "not a file that firth saved"),
    ],
)
def test_a_bad_destination_is_refused_before_the_reading(shell, line, cause):
    Path("link").hardlink_to("lines.txt")
    for path in Path().rglob("*.txt"):
        path.write_bytes(b"caf\xe9")  # which the reading would refuse with another message
    before = {path: path.read_bytes() for path in Path().rglob("*.txt")}
    assert cause in shell.error(line)
    assert {path: path.read_bytes() for path in before} == before


def test_a_model_may_be_replaced(shell):
    shell("index texts -o model")
    shell("words texts -o model")
    assert shell.objects("info model")[0]["kind"] == "WordSpace"


@pytest.mark.parametrize("text", ["unknown word ' k=3'", "the column option", "unit=3/a.txt"])
def test_the_users_own_text_is_not_respelled(text):
    error = InvalidValueError(Argument("min_count"), f" clashes with {text}")
    assert describe(error) == f"--min-count clashes with {text}"


@pytest.mark.parametrize("line", ["--debug similar lines.txt cat", "similar lines.txt cat --debug"])
def test_debug_adds_the_traceback(shell, line):
    status, out, err = shell.run(line)
    assert (status, out) == (1, "")
    assert err.startswith("Traceback") or "\nTraceback" in err
    assert err.splitlines()[-1] == shell.error("similar lines.txt cat")


@pytest.mark.parametrize("bug", [TypeError, KeyError, ValueError, IndexError])
def test_a_bug_is_not_blamed_on_the_user(shell, monkeypatch, bug):
    def fail(*arguments, **options):
        raise bug("inside firth")

    monkeypatch.setattr("firth.DocumentSpace.fit", fail)
    with pytest.raises(bug, match="inside firth"):
        shell.run("index texts -o m")


@pytest.mark.parametrize(
    ("name", "member"),
    [("thesis.docx", "word/document.xml"), ("data.npz", "x.npy"), ("add-on", "manifest.json")],
)
def test_another_programs_zip_file_is_not_replaced(shell, name, member):
    with zipfile.ZipFile(name, "w") as archive:
        archive.writestr(member, '{"format":"mine"}')
    before = Path(name).read_bytes()
    assert "not a file that firth saved" in shell.error(f"index texts -o {name}")
    assert Path(name).read_bytes() == before


def test_an_empty_file_and_a_model_cut_short_are_replaced(shell):
    model = Path("model")
    model.touch()
    shell("index texts -o model")
    whole = model.read_bytes()
    model.write_bytes(whole[:300])
    shell("index texts -o model")
    assert model.read_bytes() == whole


@pytest.mark.parametrize("line", ["index book.xlsx -o m", "index texts -o m --stopwords book.xlsx"])
def test_an_office_document_must_be_exported(shell, line):
    with zipfile.ZipFile("book.xlsx", "w") as archive:
        archive.writestr("xl/workbook.xml", "")
    assert "export it as text or CSV" in shell.error(line)
