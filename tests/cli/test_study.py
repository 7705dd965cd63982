import random
from pathlib import Path

import numpy as np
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


def test_new_tables_keep_the_labels_that_the_saved_documents_have(shell):
    Path("a.csv").write_text("kind,year,text\nx,1999,the cat\n")
    Path("b.csv").write_text("kind,text\ny,the dog\n")
    shell("encode a.csv --column text --label-columns kind --label-columns year -o a.npz")
    shell("index a.npz -o index.npz")
    for line in ("add index.npz", "encode a.npz"):
        shell(f"{line} b.csv --column text -o more.npz")
        assert firth.load("more.npz").labels["kind"].tolist() == ["x", "y"]


def test_select_invert_leaves_no_word_of_the_removed_document(shell):
    Path("texts/secret.txt").write_text("the cat has xyzzyitis")
    shell("index texts -o all.npz")
    shell("select all.npz secret --invert -o rest.npz")
    assert b"xyzzyitis" in Path("all.npz").read_bytes()
    assert b"xyzzyitis" not in Path("rest.npz").read_bytes()
    assert b"secret" not in Path("rest.npz").read_bytes()


@pytest.mark.parametrize(
    ("form", "name"),
    [("--csv", "a.csv"), ("--tsv", "a.tsv"), ("--json", "a.json"), ("", "a.txt"), ("--csv", "a")],
)
@pytest.mark.parametrize(
    ("text", "splitting", "merged"),
    [
        ("horses agreed", "--stemmer english", "hors_agre"),
        ("@bob says", r"--pattern '\S+'", "@bob_says"),
        ("from -17", r"--pattern '\S+'", "from_-17"),
        ('"a, b"', r"--pattern '\S+'", '"a,_b"'),
    ],
)
def test_what_collocations_wrote_is_merged(shell, form, name, text, splitting, merged):
    pairs = shell(f"collocations - {splitting} --min-count 1 {form}", text)
    Path(name).write_text(pairs)
    [(word, *_)] = shell.rows(f"vocabulary - {splitting} --phrases {name}", text)
    assert word == merged


def test_collocations_as_json_are_not_taken_for_lines(shell):
    pairs = shell("collocations lines.txt --min-count 1 --json")
    assert "must end in .json" in shell.error("vocabulary lines.txt --phrases -", pairs)


def test_new_text_is_kept_beside_a_corpus_that_keeps_its_own(shell, plays):
    shell("encode plays -o old.npz --keep-text")
    shell("encode old.npz lines.txt -o all.npz")
    assert shell("text all.npz lear") == f"{PLAYS['tragedy/lear']}\n"
    assert shell("text all.npz 4").startswith("the cat drinks")
    shell("encode texts -o bare.npz")
    assert "bare.npz has kept no text" in shell.error("encode bare.npz - -o m --keep-text")


def test_new_text_keeps_gaps_as_the_saved_text_does(shell):
    closed = firth.Corpus.from_texts(
        ["cat and dog"],
        tokenizer=firth.Tokenizer(stopwords=["and"], ngrams=(2, 2)),
        keep_positions=False,
    )
    closed.save("old.npz")
    firth.DocumentSpace.fit(closed).save("index.npz")
    assert shell.rows("vocabulary old.npz -", "cat and dog") == [("cat dog", 2, 2)]
    shell("add index.npz - -o index.npz", "cat and dog")
    assert shell.rows("similarity index.npz 0 1") == [(0, 1, pytest.approx(1))]


@pytest.mark.parametrize(
    "listed", ["the\t6000\nlove\t3\n", "the 6000\nlove 3\n", "word,count\nThe,6000\nlove,3\n"]
)
def test_keyness_against_a_frequency_list(shell, plays, listed):
    Path("list.txt").write_text(listed)
    expected = firth.keyness(plays[0], {"the": 6000, "love": 3}, min_count=2)
    assert ("the", 1, 6000) in [row[:3] for row in expected]
    line = "keyness plays --target folder=comedy --reference-files list.txt --min-count 2"
    assert sorted(shell.rows(line)) == sorted(expected)
    assert "cannot go with a frequency list" in shell.error(f"{line} --reference-files lines.txt")
    assert "--reference has no effect" in shell.error(f"{line} --reference folder=tragedy")


def test_a_table_is_compared_with_what_frequencies_wrote(shell):
    Path("a.csv").write_text("text,count\n@bob wit,1\nwit,2\n")
    reading = r"a.csv --column text --pattern '\S+'"
    Path("list.csv").write_text(shell(f"frequencies {reading} --csv"))
    for reference in ("list.csv", "a.csv"):
        found = shell.rows(f"keyness {reading} --reference-files {reference} --min-count 1")
        assert sorted(row[:3] for row in found) == [("@bob", 1, 1), ("wit", 2, 2)]


def test_text_is_split_as_the_saved_corpus_that_it_is_compared_with(shell):
    shell("encode - -o dogs.npz --stemmer english", "dogs")
    [row] = shell.rows("keyness dogs.npz --reference-files - --min-count 1", "dogs")
    assert row[:3] == ("dog", 1, 1)


def test_welch_and_collocates_in_a_whole_document(shell, plays):
    found = shell.rows("keyness plays --target folder=comedy --measure welch --min-count 2")
    assert sorted(found) == sorted(firth.keyness(*plays, measure="welch", min_count=2))
    line = "collocates plays/comedy love --window document --min-count 1 --among -"
    expected = firth.collocates(plays[0], "love", window=None, min_count=1, among=["york", "wit"])
    assert shell.rows(line, "york\nwit") == expected != []


def test_changes(shell):
    rng = random.Random(0)
    for period, meaning in (("early", "cheese cat tail"), ("late", "click screen pad")):
        Path("eras", period).mkdir(parents=True)
        for number in range(8):
            words = [
                w
                for _ in range(9)
                for w in ("mouse", *rng.sample(meaning.split(), 2), *rng.sample("abcdef", 6))
            ]
            Path("eras", period, f"{period}{number}.txt").write_text(" ".join(words))
    whole = firth.Corpus.from_files("eras")
    sides = [whole.select(whole.labels["folder"] == period) for period in ("early", "late")]
    expected = firth.changes(*sides, permutations=9, seed=1, k=2)
    assert expected[0].word == "mouse"
    assert (
        shell.rows("changes eras --before folder=early --permutations 9 --seed 1 -k 2") == expected
    )
    assert shell.rows("changes eras/early eras/late -k 1")[0][0] == "mouse"
    contexts = firth.changed_contexts(*sides, "mouse")
    assert shell.rows("changes eras --before folder=early --word mouse -k 1") == [
        contexts[0],
        contexts[-1],
    ]
    assert "share 8 doc" in shell.error("changes eras --before folder=late --after folder=late")
    assert "give two FILES" in shell.error("changes eras")
    assert "--seed has no effect" in shell.error("changes eras/early eras/late -w mouse --seed 1")


def test_frequencies_by_a_label_and_of_given_words(shell):
    Path("a.csv").write_text("year,text\n1815,war and peace now\n1812,war war\n")
    line = "frequencies a.csv --column text -w war -w 'and peace'"
    assert [row[:2] for row in shell.rows(line)] == [("war", 3), ("and peace", 1)]
    assert shell(f"{line} --by year --tsv").splitlines() == [
        "year\twar\tand peace",
        "1812\t1000000.0\t0.0",
        "1815\t250000.0\t250000.0",
    ]
    assert shell.objects(f"{line} --by year")[0] == {
        "label": "1812",
        "word": "war",
        "per_million": 1e6,
    }


def test_typed_names_and_labels_are_typed_as_they_are_printed(shell):
    days = np.array(["2020-05-01", "2021-06-02"], "datetime64[ns]")
    labels = {"day": days, "year": [2020.0, 2021.0]}
    corpus = firth.Corpus.from_texts(
        ["wit", "wit war"], names=[7, 0], labels=labels, keep_text=True
    )
    corpus.save("corpus.npz")
    shell("index corpus.npz -o index.npz")
    assert shell.rows("labels corpus.npz")[0] == (7, str(days[0]), 2020)
    assert shell("text corpus.npz 0") == "wit war\n"
    assert shell.rows("similar index.npz 7")[0][0] == 0
    for where in ("day=2021-06-02", f"day={days[1]}", "year=2021"):
        assert [row[0] for row in shell.rows(f"search index.npz wit --where {where}")] == [0]
    found = shell.rows("match index.npz - --column text --groups day", "day,text\n2021-06-02,wit")
    assert [row[2] for row in found] == [0]
    shell("index corpus.npz --group day -o days.npz")
    assert shell.rows("keywords days.npz 2020-05-01")[0][0] == "wit"


@pytest.mark.parametrize(
    ("value", "rows"),
    [("900..1900", [0, 1]), ("..999", [0, 2]), ("1900..", [1]), ("", [3]), ("1..2", [4])],
)
def test_a_condition_may_be_a_range(shell, value, rows):
    table = "id,year,text\n0,900,a\n1,1900,a\n2,-44,a\n3,,a\n4,1..2,a\n"
    found = shell.rows(f"labels - --column text --name-column id --where year={value}", table)
    assert [int(row[0]) for row in found] == rows
