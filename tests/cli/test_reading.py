from pathlib import Path

import pytest

import firth


def words(shell, options):
    return sorted(row[0] for row in shell.rows(f"vocabulary {options}"))


def test_a_language_is_saved_with_its_model(shell):
    for _ in range(2):  # the second time, the output is compared with the inputs
        shell("index texts -o index.npz --stopwords english --stemmer english")
    assert shell.rows("search index.npz 'the Queens'")[0][0] == "queens"
    assert "neither a file nor one of" in shell.error("vocabulary texts --stopwords elvish")
    assert "--stemmer must be" in shell.error("vocabulary texts --stemmer elvish")


def test_a_stop_list_is_read_like_the_corpus(shell):
    Path("text.txt").write_text("für der Bär", "cp1252")
    Path("stop.txt").write_text("für | for\n# der\n", "cp1252")
    Path("utf8.txt").write_text("für,der", "utf-8")
    assert words(shell, "text.txt --encoding cp1252 --stopwords stop.txt") == ["bär", "der"]
    options = "text.txt --encoding cp1252 --stopwords utf8.txt --list-encoding utf-8"
    assert words(shell, options) == ["bär"]


def test_a_vocabulary_with_counts(shell):
    Path("known.txt").write_text("the 3\ncat\t2\n")
    shell("words texts -o words.npz --vocabulary known.txt")
    assert firth.load("words.npz").vocabulary.words == ["the", "cat"]


@pytest.mark.parametrize(
    ("content", "options", "expected"),
    [
        ("a,b,c\nx,y,z\n", "--column a --column c", ["x", "z"]),
        ("ham\tx\nspam\ty\n", "--column 1", ["x", "y"]),
        ("1,x\n0,y\n", "--column 1 --no-header", ["x", "y"]),
        ('[{"meta": {"body": "x"}}]', "--column meta.body", ["x"]),
        ('a\tb\n1\t"x\n2\ty"\n', "--column b --no-quoting", ["x", "y"]),
        ('a\tb\n1\t"x\n2\ty"\n', "--column b --quoting", ["2", "x", "y"]),
    ],
)
def test_tables(shell, content, options, expected):
    Path("table").write_text(content)
    assert words(shell, f"table {options}") == expected


def test_doubts_name_the_option_that_settles_them(shell):
    Path("a.tsv").write_text('a\t1\n1\t"x\n2\ty"\n')
    assert "pass --no-quoting if they are, or --quoting" in shell.error(
        "vocabulary a.tsv --column a"
    )
    assert "--no-header" in shell.run("vocabulary a.tsv --column 1 --quoting").err
    error = shell.error("vocabulary a.tsv")
    assert "--column option, which can name: 'a', '1'" in error
    assert "pass --unit 'line'" in error
    Path("bad.txt").write_bytes(b"x\xffy")
    assert "--errors 'replace'" in shell.error("vocabulary bad.txt")
    assert words(shell, "bad.txt --errors replace") == ["x", "y"]


def test_sentences(shell):
    Path("a.txt").write_text("Dr. Lee came.\nLee left.")
    rows = shell.rows("vocabulary a.txt --unit sentence")
    assert rows[0] == ("lee", 2, 2)


def test_the_language_of_sentences(shell):
    text = "Sie kam am 3. Mai nach Ulm."
    assert len(shell.rows("labels - --unit sentence --language german", text)) == 1
    assert "--language" in shell.error("labels - --language german", text)


def test_columns_of_conllu(shell):
    rows = ["1\tDogs\tdog\tNOUN", "2\tbarked\tbark\tVERB"]
    Path("a.conllu").write_text("".join(row + "\t_" * 6 + "\n" for row in rows) + "\n")
    assert words(shell, "a.conllu --column lemma --column upos") == ["bark/VERB", "dog/NOUN"]
    shell("index a.conllu --column lemma -o index.npz")
    assert "2 documents" in shell("add index.npz a.conllu --column lemma -o index.npz")
    assert "a.conllu" in shell.error("match index.npz a.conllu --column lemma")
