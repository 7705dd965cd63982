from pathlib import Path

import pytest

import firth


@pytest.mark.parametrize(
    ("line", "method", "arguments"),
    [
        ("similar words.npz King -k 3", "most_similar", ("king", 3)),
        ("similar dense.npz king", "most_similar", ("king",)),
        ("similar index.npz kings", "most_similar", ("kings",)),
        ("associates words.npz cat -k 2", "associates", ("cat", 2)),
        ("explain words.npz cat dog", "explain", ("cat", "dog")),
        ("explain index.npz cats dogs -k 2", "explain", ("cats", "dogs", 2)),
        ("analogy dense.npz cat dog king", "analogy", ("cat", "dog", "king")),
        (
            "analogy words.npz cat dog king -k 2 --method mul",
            "analogy",
            ("cat", "dog", "king", 2, "mul"),
        ),
        ("search index.npz cat milk", "search", ("cat milk",)),
        ("search index.npz 'the wine' -k 1", "search", ("the wine", 1)),
        ("keywords index.npz dogs -k 3", "keywords", ("dogs", 3)),
        ("duplicates index.npz --threshold 0.5", "duplicates", (0.5,)),
    ],
)
def test_results_are_the_librarys(built, line, method, arguments):
    expected = getattr(firth.load(line.split()[1]), method)(*arguments)
    assert expected
    assert built.objects(line) == [row._asdict() for row in expected]


def test_similarity_names_what_it_compared(built):
    cosine = firth.load("words.npz").similarity("king", "queen")
    assert built.rows("similarity words.npz KING queen") == [("king", "queen", cosine)]


@pytest.mark.parametrize("batch", [1, 7, 10_000])
def test_neighbors(built, monkeypatch, batch):
    monkeypatch.setattr("firth.cli.commands.bulk.BATCH", batch)
    words, documents = firth.load("words.npz"), firth.load("index.npz")
    for path, names, found in [
        ("words.npz", words.vocabulary.words, words.neighbors(3, threshold=0.3)),
        ("index.npz", documents.names, documents.neighbors(3, threshold=0.3)),
    ]:
        expected = [(names[a], names[b], score) for a, b, score in found.pairs()]
        assert built.rows(f"neighbors {path} -k 3 --threshold 0.3") == expected


def test_neighbors_of_chosen_words(built):
    rows = built.rows("neighbors words.npz Queen king -k 1")
    assert [row[:2] for row in rows] == [("queen", "king"), ("king", "queen")]


def test_a_huge_k_asks_for_all(built):
    assert len(built.rows("neighbors index.npz -k 1000000000000")) == 4 * 3


def test_match(built, monkeypatch):
    monkeypatch.setattr("firth.text.encode.blocks.BLOCK_SIZE", 4)  # texts arrive in pieces
    rows = built.rows("match index.npz - -k 1", "Some milk!\n\nunicorn\nA queen")
    assert [row[:3] for row in rows] == [(0, "Some milk!", "cats"), (3, "A queen", "queens")]
    named = built.objects("match index.npz texts --threshold 0.99")
    assert named == [
        {"query": name, "name": name, "score": pytest.approx(1)}
        for name in ("cats", "dogs", "kings", "queens")
    ]


def test_transform(shell):
    shell("index texts -o counts.npz --weighting count")
    rows = shell.rows("transform counts.npz -", "cat the cat\nunicorn\nwine")
    assert rows == [(0, "the", 1), (0, "cat", 2), (2, "wine", 1)]


def test_table(shell):
    shell("index texts -o counts.npz --weighting count")
    line = "table counts.npz cats dogs -c cat -c milk"
    assert shell(f"{line} --tsv") == "\tcat\tmilk\ncats\t2.0\t1.0\ndogs\t1.0\t0.0\n"
    assert shell.objects(line)[2] == {"row": "dogs", "column": "cat", "value": 1}
    assert len(shell("table counts.npz").splitlines()) == 5


def test_info(built):
    built("encode texts -o corpus.npz --strip-accents")
    assert built.rows("info corpus.npz") == [("Corpus", 4, 14, 40, "Tokenizer(strip_accents=True)")]
    assert built.rows("info dense.npz") == [("WordSpace", 14, 5, 70, "ppmi", "Tokenizer()")]
    assert built.objects("info index.npz")[0]["documents"] == 4


def test_evaluate(built):
    Path("pairs").write_text("king queen 9\nking milk 1\nking unicorn 2\n")
    Path("unknown").write_text("x y 1\n")
    assert built.rows("evaluate words.npz pairs unknown") == [
        ("pairs", pytest.approx(1), 2 / 3, 2, 3),
        ("unknown", None, 0, 0, 1),
    ]
    [(answer, _)] = firth.load("dense.npz").analogy("cat", "dog", "king", k=1)
    Path("questions").write_text(f"cat dog king {answer}\ncat dog king cat\n")
    assert built.objects("evaluate dense.npz questions --analogies")[0]["accuracy"] == 0.5


def test_collocations(shell):
    corpus = firth.Corpus.from_files("texts")
    expected = firth.collocations(corpus, span=2, measure="llr", min_count=2, k=4)
    found = shell.objects("collocations texts --span 2 --measure llr --min-count 2 -k 4")
    assert found == [pair._asdict() for pair in expected]


def test_concordance_lines_up_the_word(shell):
    assert shell("concordance texts Cat --window 2").splitlines() == [
        "name        left  word  right",
        "cats         the  cat   drinks milk",
        "cats     and the  cat   chases the",
        "dogs  chases the  cat",
    ]


def test_documents_without_names_go_by_their_rows(shell):
    shell("index lines.txt -o lines.npz")
    assert shell.rows("similar lines.npz 2 -k 1")[0][0] == 3
    assert shell.rows("keywords lines.npz 1 -k 1")[0][0] == "dog"
    assert "numbers below 4" in shell.error("keywords lines.npz 4")


def test_a_name_is_never_taken_for_a_row(shell):
    table = "id,text\n2,a\n0,b\nsame,c\nsame,d\ncaf\u00e9,e"
    shell("index - -o ids.npz --column text --name-column id", table)
    assert shell.rows("keywords ids.npz 2")[0][0] == "a"
    assert shell.rows("keywords ids.npz 2 --row")[0][0] == "c"
    assert shell.rows("keywords ids.npz cafe\u0301")[0][0] == "e"
    assert "--row takes row numbers" in shell.error("keywords ids.npz 1")
    assert "use --row with: 2, 3" in shell.error("keywords ids.npz same")
    assert "below 5" in shell.error("keywords ids.npz 5 --row")


def test_named_and_numbered_documents_together(shell):
    shell("index texts lines.txt -o mixed.npz")
    assert shell.rows("similarity mixed.npz cats 4") == [("cats", 4, pytest.approx(1))]
    assert shell.rows("similarity mixed.npz 1 5 --row") == [("dogs", 5, pytest.approx(1))]
