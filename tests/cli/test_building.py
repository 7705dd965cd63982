"""Each option reaches the library: the command writes the same bytes as the call."""

from pathlib import Path

import numpy as np
import pytest

import firth
from firth import Corpus, DocumentSpace, Tokenizer, WordSpace


def assert_saved(expected, path="model.npz"):
    expected.save("expected.npz")
    assert Path(path).read_bytes() == Path("expected.npz").read_bytes()


@pytest.mark.parametrize(
    ("flags", "options"),
    [
        ("", {}),
        ("--min-count 1 --max-size 7 --threads 1", {"min_count": 1, "max_size": 7}),
        ("--min-count 1 --window 2,0", {"min_count": 1, "window": (2, 0)}),
        ("--min-count 1 --window document", {"min_count": 1, "window": None}),
        ("--min-count 1 --window 2 --decay 1,.3", {"min_count": 1, "window": 2, "decay": [1, 0.3]}),
        ("--min-count 1 --alpha 1 --shift 1.5", {"min_count": 1, "alpha": 1, "shift": 1.5}),
        ("--min-count 2 --subsample 0", {"min_count": 2, "subsample": None}),
        ("--min-count 1 --add-k 2", {"min_count": 1, "add_k": 2}),
        ("--weighting t --decay linear", {"weighting": "t", "decay": "linear"}),
    ],
)
def test_words(shell, flags, options):
    out = shell(f"words texts -o model.npz {flags}")
    assert "Read 4 documents, 40 tokens and 14 words." in out
    assert_saved(WordSpace.fit(Corpus.from_files("texts"), **options))


def test_pruned_words_can_leave_gaps(shell):
    shell("words texts -o model.npz --min-count 2 --max-df 3 --keep-positions")
    pruned = Corpus.from_files("texts").prune(min_count=2, max_df=3, keep_positions=True)
    assert_saved(WordSpace.fit(pruned, min_count=2))


def test_dim_reduces_as_the_command_reduce_does(built):
    flags = "--dim 4 --singular-power 1 --add-contexts 0 --seed 3"
    expected = firth.load("words.npz").reduce(4, singular_power=1, add_contexts=0, seed=3)
    built(f"words texts -o model.npz --min-count 1 --window 2 {flags}")
    built(f"reduce words.npz -o reduced.npz {flags}")
    for path in ("model.npz", "reduced.npz"):
        np.testing.assert_allclose(firth.load(path).vectors, expected.vectors, atol=1e-5)


def test_a_vocabulary_is_a_list_or_a_model(shell):
    Path("list.txt").write_bytes(b"\xef\xbb\xbfwine\r\n\r\nunicorn \r\ncat\r\nwine")
    shell("words texts -o first.npz --vocabulary list.txt")
    shell("words - -o second.npz --vocabulary first.npz", "cat wine")
    assert firth.load("second.npz").vocabulary.words == ["wine", "unicorn", "cat"]


@pytest.mark.parametrize(
    ("flags", "limits", "options"),
    [
        ("", {}, {}),
        ("--tf raw --idf ln --min-df 2", {"min_df": 2}, {"tf": "raw", "idf": "ln"}),
        ("--max-df 0.5 --weighting count", {"max_df": 0.5}, {"weighting": "count"}),
        ("--weighting bm25 --k1 1 --b 0.5", {}, {"weighting": "bm25", "k1": 1, "b": 0.5}),
    ],
)
def test_index(shell, flags, limits, options):
    [summary] = shell.objects(f"index texts -o model.npz {flags}")
    corpus = Corpus.from_files("texts").prune(**limits)
    kept = len(corpus.vocabulary)
    assert summary == {"documents": 4, "tokens": 40, "words": 14, "words_kept": kept}
    assert_saved(DocumentSpace.fit(corpus, **options))


@pytest.mark.parametrize(
    ("flags", "options"),
    [
        ("--no-lowercase --strip-accents", {"lowercase": False, "strip_accents": True}),
        (r"--joiners=-\' --ngrams 1,2", {"joiners": "-'", "ngrams": (1, 2)}),
        ("--analyzer char --ngrams 3", {"analyzer": "char", "ngrams": (3, 3)}),
        ("--pattern '[a-z]+' --stopwords stop", {"pattern": "[a-z]+", "stopwords": ["the", "s"]}),
    ],
)
def test_tokenizer_options(shell, flags, options):
    Path("stop").write_text("the\ns\n")
    text = "The café's well-known"
    shell(f"encode - -o model.npz {flags}", text)
    assert_saved(Corpus.from_texts([text], tokenizer=Tokenizer(**options)))


def test_reading_options(shell):
    Path("table.txt").write_text("Key|Text\nà|déjà vu\n", encoding="cp1252")
    flags = "--column text --name-column key --delimiter '|' --encoding cp1252"
    assert shell.rows(f"concordance table.txt vu {flags}") == [("à", "déjà", "vu", "")]
    tabbed = shell.rows("vocabulary - --column b --delimiter tab", "a\tb\nx\ty,y")
    assert tabbed == [("y", 2, 1)]
    assert shell.rows("vocabulary - --unit paragraph", "a\na\n\na") == [("a", 3, 2)]


def test_saved_corpora_stand_for_their_text(shell):
    shell("encode texts/cats.txt -o cats.corpus --ngrams 1,2")
    shell("encode texts/kings.txt -o kings.npz --ngrams 1,2")
    shell("index cats.corpus texts/dogs.txt kings.npz -o model.npz")
    files = [f"texts/{name}.txt" for name in ("cats", "dogs", "kings")]
    assert_saved(DocumentSpace.fit(Corpus.from_files(files, tokenizer=Tokenizer(ngrams=(1, 2)))))
    assert "leave out --ngrams" in shell.error("index kings.npz -o model.npz --ngrams 3")
    assert "--unit has no effect" in shell.error("index kings.npz -o model.npz --unit file")


def test_terms(built):
    built("terms index.npz -o model.npz")
    assert_saved(firth.load("index.npz").terms())


@pytest.mark.parametrize("binary", [False, True])
def test_word2vec(built, binary):
    built(f"export word2vec dense.npz -o vectors {'--binary' * binary}")
    firth.load("dense.npz").save_word2vec("expected", binary=binary)
    assert Path("vectors").read_bytes() == Path("expected").read_bytes()


def test_glove(shell):
    shell(
        "export glove - -o counts.bin --vocab-file vocab.txt --window 2 --min-count 2", "a b x a b"
    )
    vocabulary, counts = firth.load_glove("vocab.txt", "counts.bin")
    assert vocabulary.words == ["a", "b"]
    assert counts.toarray().tolist() == [[1, 3], [3, 1]]


def test_what_was_written_is_described(shell):
    assert "m: Corpus of 4 documents, 40 tokens and 14 words." in shell("encode texts -o m")
    assert "m: DocumentSpace of 4 documents by 14 terms, tfidf." in shell("index texts -o m")
    assert "m: WordSpace of 1 word by 1 context, ppmi." in shell("words texts -o m")


@pytest.mark.parametrize("words", ["--min-count 2", "--vocabulary list.txt"])
def test_counts_are_true_of_the_text(shell, words):
    Path("text.txt").write_text("the rare fool\nthe fool")
    Path("list.txt").write_text("the\nfool")
    shell(f"words text.txt -o m --weighting count --window 1 {words}")
    assert shell.rows("associates m fool") == [("the", 1)]


def test_documents_named_by_numbers_go_by_name_or_by_row(shell):
    Path("items.csv").write_text("id,text\n1,fool\n0,wit")
    shell("index items.csv -o m --column text --name-column id")
    assert shell.rows("keywords m 0")[0][0] == "wit"
    assert shell.rows("keywords m 0 --row")[0][0] == "fool"


def test_stop_words_leave_gaps_unless_asked_not_to(shell):
    line, text = "collocations - --stopwords english --min-count 1", "house of representatives"
    assert shell.rows(line, text) == []
    assert shell.rows(f"{line} --no-keep-positions", text)[0][:2] == ("house", "representatives")
    shell("encode - -o gaps.npz --stopwords english", text)
    assert "0 cells" in shell("export glove gaps.npz - -o a --vocab-file b --window 1", text)
