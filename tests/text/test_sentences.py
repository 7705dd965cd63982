import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from firth import Corpus, Tokenizer
from firth.text.encode.blocks import in_texts, pieces_of_texts, texts_of_pieces
from firth.text.io import sentences
from tests.text.helpers import spelled


def split(*texts):
    found = sentences.Sentences(pieces_of_texts(texts), in_texts, "en")
    return list(texts_of_pieces(found, in_texts)), found.parents.tolist()


def test_sentences(any_blocks, tmp_path):
    text = "Dr. Lee came, e.g. this\nday. It is 3.14 long!\n\nA title\n\n你好。再见"
    expected = ["dr lee came e g this day", "it is 3 14 long", "a title", "你 好", "再 见"]
    (tmp_path / "a.txt").write_text(text, "utf-8")
    (tmp_path / "a.jsonl").write_text(json.dumps({"text": text, "id": "a"}))
    for corpus in (
        Corpus.from_texts(["", text, " "], unit="sentence", names=["x", "y", "z"]),
        Corpus.from_files(tmp_path / "a.txt", unit="sentence"),
        Corpus.from_files(tmp_path / "a.jsonl", unit="sentence", column="text", name_column="id"),
    ):
        assert (list(map(" ".join, spelled(corpus))), corpus.names) == (expected, range(5))


def test_sentences_of_a_long_text():
    corpus = Corpus.from_texts(["Dr. Lee came home. " * 70_000], unit="sentence")
    assert corpus.offsets.tolist() == list(range(0, 280_001, 4))


@pytest.mark.parametrize(
    "expected",
    [
        ["'Tis so.", "It is late.", "The kings' men came."],
        ['It is 6" long.', "It is late.", 'That is 2" wide.'],
        ["We won (at last.", "It is late.", "So be it :) then."],
        ["“Go home.", "It is late.”", "(He went.)", "‘Why?’ she asked."],
        ["We found p < 5 here.", "It is late.", "So n > 9 now."],
        ['"Go!" she said.', '"Now."'],
    ],
)
def test_no_quote_or_bracket_swallows_sentences(expected):
    assert split(" ".join(expected))[0] == expected


def test_a_closing_mark_stays_with_its_sentence():
    assert split("他说：「好。」「再见。」")[0] == ["他说：「好。」", "「再见。」"]


@pytest.mark.parametrize("gap", ["\n\n", "\n \n", "\r\n\t\r\n", "\n\xa0\n\n", "\r\r"])
def test_a_blank_line_ends_a_sentence(gap):
    assert split(f"A title{gap}Next one")[0] == ["A title", "Next one"]


@pytest.mark.parametrize("shift", [-2, -1, 0, 1])
def test_a_blank_line_at_the_edge_of_a_window(block_size, shift):
    block_size(1 << 19)
    start = "It is so. " * 104_000 + "A title".rjust(sentences.WINDOW - 1_040_000 + shift)
    assert split(start + "\n\nNext one")[0][-2:] == ["A title", "Next one"]


LONG = "word " * 70 + "end"


def test_a_line_break_ends_a_sentence_unless_the_text_is_wrapped():
    lines = ["A title", LONG, "A stub", "Another"]
    assert split("\n".join(lines) + "\n\nand a\nwrapped one")[0] == [*lines, "and a\nwrapped one"]
    wrapped = "a few more words\n" * 30 + "end"
    assert split(f"{wrapped}\n{LONG}\n{wrapped}")[0] == [wrapped, LONG, wrapped]


@pytest.mark.parametrize("window", [700, 1000, 1300])
def test_windows_make_no_difference(block_size, monkeypatch, window):
    text = (
        f"{LONG}\nA stub\n" * 3 + "It is. Dr. Lee came\n" * 30 + "\nSo\nit is. " * 90 + "\n\n"
    ) * 4
    whole = split(text)
    block_size(50)
    monkeypatch.setattr(sentences, "WINDOW", window)
    assert split(text) == whole


PARTS = ["It is so", "Dr. Lee", "é", "好。", ". ", "! ", "?", "1. ", "- ", "...", "word " * 40]
PARTS += [*"\n\n\r \"'()“”」\xa0\x0c\u2029"]


@given(st.lists(st.lists(st.sampled_from(PARTS), max_size=60).map("".join), max_size=4))
def test_nothing_is_lost_or_moved_to_another_text(block_size, monkeypatch, texts):
    block_size(50)
    monkeypatch.setattr(sentences, "WINDOW", 100)
    joined = [""] * len(texts)
    for sentence, row in zip(*split(*texts), strict=True):
        assert sentence == sentence.strip() != ""
        joined[row] += sentence
    assert ["".join(text.split()) for text in joined] == ["".join(text.split()) for text in texts]


def test_the_language_reaches_texts_and_files(tmp_path):
    (tmp_path / "a").write_text(text := "Sie kam am 3. Mai nach Ulm.")
    for options, size in [
        ({}, 2),
        ({"language": "german"}, 1),
        ({"tokenizer": Tokenizer(stemmer="german")}, 1),
    ]:
        assert len(Corpus.from_texts([text], unit="sentence", **options)) == size
        assert len(Corpus.from_files(tmp_path / "a", unit="sentence", **options)) == size


@pytest.mark.parametrize("language", ["french", "italian", "spanish"])
def test_an_initial_ends_no_sentence(language):
    parts = ["M. Dupont vit G. Verdi (J. Brel aussi) chez XYZ.", "Plan B.", "Fin."]
    text = f"{parts[0]} {parts[1]}\n\n{parts[2]}"
    corpus = Corpus.from_texts([text], unit="sentence", language=language, keep_text=True)
    assert [corpus.text(row) for row in range(len(corpus))] == parts


def test_the_language_follows_the_tokenizer():
    def code(language=None, **options):
        return sentences.sentence_language("sentence", language, Tokenizer(**options))

    assert [code(), code(stemmer="porter"), code(stopwords=["der"])] == ["en"] * 3
    assert [code(stemmer="german"), code(stopwords="german"), code("German")] == ["de"] * 3
    assert code("fr", stemmer="german") == "fr"
    with pytest.raises(ValueError, match="language must be one of amharic"):
        code("klingon")
    with pytest.raises(ValueError, match="needs unit='sentence'"):
        sentences.sentence_language(None, "german", None)
