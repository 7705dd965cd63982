from pathlib import Path

import pytest

import firth

PLAYS = {
    "comedy/night": "Love, true love! The fool's wit in New York.",
    "comedy/dream": "True love and wit; a fool loved New York.",
    "tragedy/lear": "The king's death. =Blood, death and love.",
    "tragedy/macbeth": "Blood! The king, the king's death.",
}


@pytest.fixture
def plays(shell):
    for name, text in PLAYS.items():
        Path("plays", name).parent.mkdir(parents=True, exist_ok=True)
        Path("plays", f"{name}.txt").write_text(text)
    corpus = firth.Corpus.from_files("plays")
    return [corpus.select(corpus.labels["folder"] == genre) for genre in ("comedy", "tragedy")]


def test_statistics_are_the_librarys(shell, plays):
    comedies, tragedies = plays
    assert shell.rows("frequencies plays --where folder=comedy") == comedies.frequencies()
    expected = sorted(firth.keyness(comedies, tragedies, min_count=2))
    for line in ("plays --target folder=comedy", "plays/comedy --reference-files plays/tragedy"):
        assert sorted(shell.rows(f"keyness {line} --min-count 2")) == expected
    found = shell.rows("collocates plays/comedy love --window 1,0 --min-count 2")
    assert found == firth.collocates(comedies, "love", window=(1, 0), min_count=2) != []
    assert ("true", 3) in [row[:2] for row in shell.rows("collocates plays love --min-count 3")]


def test_a_saved_corpus_keeps_its_labels_and_text(shell, plays):
    shell("encode plays -o plays.npz --keep-text")
    line = "concordance plays.npz 'lov*' --match glob --window 1 --sort right --where folder=comedy"
    assert [row[2:] for row in shell.rows(line)][:2] == [("love", "and"), ("loved", "New")]
    assert shell("text plays.npz lear") == f"{PLAYS['tragedy/lear']}\n"
    assert shell.rows("labels plays.npz --group folder") == [("comedy",) * 2, ("tragedy",) * 2]


def test_text_stays_text_for_a_spreadsheet(shell):
    out = shell("concordance - wit --keep-text --csv", stdin="=cmd() wit -1")
    assert out.splitlines()[1] == '0,"\'=cmd()","wit","-1"'


def test_phrases_come_from_a_list_or_from_collocations(shell, plays):
    Path("phrases.txt").write_text("New York\n\n")
    Path("pairs.csv").write_text(shell("collocations plays --min-count 2 --csv"))
    for name in ("phrases.txt", "pairs.csv"):
        shell(f"index plays -o index.npz --phrases {name}")
        assert shell.rows("transform index.npz -", stdin="new york")[0][1] == "new_york"


def test_an_index_grows_shrinks_and_classifies(shell, plays):
    shell("index plays -o all.npz")
    shell("select all.npz night --invert -o index.npz")
    for method in ("centroid", "neighbors"):
        line = f"classify index.npz plays/comedy/night.txt --unit file --method {method}"
        assert shell.rows(line) == [("night", "comedy")]
    assert shell.rows("classify index.npz plays --accuracy") == [(1, 4, 4)]
    shell("add index.npz plays/comedy/night.txt --unit file -o index.npz")
    assert shell("search index.npz true wit") == shell("search all.npz true wit")
    assert "'dream' is already taken" in shell.error("add index.npz plays -o index.npz")
    assert "2 documents" in shell("select index.npz --where folder=comedy -o part.npz")


def test_accuracy_is_against_a_column(shell):
    Path("train.csv").write_text("text,kind\nwit,a\nwar,b\n")
    Path("test.csv").write_text("text,kind\nwit,a\nwar,a\nwar,\n")
    shell("index train.csv --column text --label-columns kind -o index.npz")
    line = "classify index.npz test.csv --column text --labels kind --accuracy"
    assert shell.rows(line) == [(0.5, 1, 2)]


def test_the_working_is_shown(built):
    assert built("steps index.npz cats -c cat").split()[:4] == ["counts", "cat", "cats", "2"]
    built("words texts -o counts.npz --min-count 1 --weighting count")
    assert ("pmi", "cat", "wine", None) in built.rows("steps counts.npz cat -c wine")
    assert "--weighting count" in built.error("steps words.npz")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("concordance plays 'lov*'", "for a pattern, use --match"),
        ("concordance plays 'lov(' --match regex", "is not a regular expression"),
        ("frequencies plays --where genre=comedy", "unknown label 'genre'"),
        ("frequencies plays --where folder=farce", "the values are 'comedy', 'tragedy'"),
        ("frequencies plays --where comedy", "is not LABEL=VALUE"),
        ("keyness plays", "give --target"),
        ("keyness plays/comedy --target folder=comedy", "none is left to compare with"),
    ],
)
def test_mistakes_are_named(shell, plays, line, message):
    assert message in shell.error(line)


def test_keyness_of_a_saved_corpus_against_a_table(shell):
    Path("a.csv").write_text("text\nthe cat\n")
    shell("encode texts -o saved.npz")
    options = "--reference-files a.csv --column text --min-count 1"
    assert "drinks" in shell(f"keyness saved.npz {options}")


def test_add_takes_a_saved_corpus_and_keeps_names_apart(shell):
    Path("a.csv").write_text("id,text\n1,the cat\n")
    shell("index a.csv --column text --name-column id -o index.npz")
    shell("encode texts -o saved.npz")
    assert "5 documents" in shell("add index.npz saved.npz -o more.npz")
    assert "'1' is already taken" in shell.error("add index.npz - -o more.npz", "a dog")
