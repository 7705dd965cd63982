from firth import Corpus
from firth.results.display import printable


def test_a_concordance_lines_up_on_the_word():
    corpus = Corpus.from_texts(["the fool speaks", "what a fool"], names=["<Lear>", "Puck"])
    lines = corpus.concordance("fool")
    assert str(lines).splitlines() == [
        "name      left  word  right",
        "<Lear>     the  fool  speaks",
        "Puck    what a  fool",
    ]
    assert ">&lt;Lear&gt;</td>" in lines._repr_html_()
    assert str(corpus.concordance("wit")) == "[]"


def test_a_joiner_is_part_of_a_word_and_a_control_code_is_not():
    assert printable("می\u200cروم") == "می\u200cروم"
    assert printable("a\u202eb") == r"'a\u202eb'"
