import pytest

import firth
from firth import Corpus
from firth.text.io.files import FileReader
from firth.text.io.options import ReadOptions


def conllu(*lines):
    rows = (line.split("|") for line in lines)
    return "\n".join(
        "\t".join([*row[:4], *"_____", (*row, "_")[4]]) if row[1:] else row[0] for row in rows
    )


TREEBANK = conllu(
    *("# newdoc id = d1", "# sent_id = a", "# text = Don't go  zum New York."),
    *("1-2|Don't|_|_", "1|Do|do|AUX", "2|n't|not|PART", "3|go|go|VERB", "3.1|went|go|VERB"),
    *("4-5|zum|_|_", "4|zu|zu|ADP", "5|dem|der|DET", "6|New York|New York|PROPN", "7|.|.|PUNCT"),
    *("", "# sent_id = b", "1|#|#|SYM|SpaceAfter=No", "2|Cats|cat|NOUN", "3|_|_|SYM"),
)
VERTICAL = """<text id="t" year='1599'>
<s>
Cats\tNNS\tcat
<name>
&amp;\tCC\t&amp;
</name>
<g/>
<\tSYM\t<
</s>
</text>
<text id="u">
Ran\tVBD\trun

Go\tVB\tgo
</text>
"""
DECLARED = "<!-- #vrt positional-attributes: word pos lemma -->\n" + VERTICAL


@pytest.fixture
def read(tmp_path):
    def read(name, content, **options):
        (tmp_path / name).write_bytes(content.encode())
        reader = FileReader(tmp_path / name, ReadOptions(**options))
        return *map(list, zip(*reader.tagged(None), strict=True)), reader

    return read


@pytest.mark.parametrize("content", [TREEBANK, "\ufeff" + TREEBANK.replace("\n", "\r\n") + "\n\n"])
def test_conllu(any_blocks, read, content):
    options = {"name_column": "sent_id", "label_columns": ["newdoc id"]}
    tokens, written, reader = read("a.conllu", content, column="LEMMA", **options)
    assert tokens == [["do", "not", "go", "zu", "der", "New York", "."], ["#", "cat", "_"]]
    assert written == [["Do", "n't ", "go  ", "zum ", "", "New York", "."], ["#", "Cats ", "_"]]
    assert (reader.names(), reader.listing.columns) == (["a", "b"], {"newdoc id": ["d1", "d1"]})
    assert read("a.conllu", content, column=["form", "upos"])[0][1][1] == "Cats/NOUN"


def test_a_tagged_corpus_shows_its_text(tmp_path):
    (path := tmp_path / "a.conllu").write_text(TREEBANK)
    options = {"name_column": "sent_id", "label_columns": ["newdoc id"], "keep_text": True}
    corpus = Corpus.from_files(path, column="lemma", **options)
    corpus.save(tmp_path / "a.npz")
    for each in (corpus, firth.load(tmp_path / "a.npz"), corpus.group("newdoc id")):
        assert each.tokenizer is None
        assert each.text(0).startswith("Don't go  zum New York.")
        assert each.concordance("not", window=1)[0][1:] == ("Do", "n't", "go")
        assert each.concordance("der", window=1)[0][2:] == ("zum", "New York")
        assert each.concordance("zu", window=1)[0][1:3] == ("go", "zum")
        assert each.concordance("cat", window=1)[0][2:] == ("Cats", "_")
    pruned = corpus.prune(max_size=4)
    assert pruned.concordance(".", window=1)[0][1:3] == ("New York", ".")
    with pytest.raises(ValueError, match="tokenizer"):
        Corpus.from_files(path, column="lemma", tokenizer=firth.Tokenizer())


def test_vertical(read):
    tokens, written, reader = read("a.vrt", DECLARED, column="lemma", label_columns=["text.year"])
    assert tokens == read("a.vrt", VERTICAL, column=2)[0] == [["cat", "&", "<"], ["run"], ["go"]]
    assert written == [["Cats ", "&", "<"], ["Ran"], ["Go"]]
    assert reader.listing.columns == {"text.year": ["1599", "", ""]}
    assert read("a.vrt", VERTICAL, column=["form", 1])[0][1] == ["Ran/VBD"]


@pytest.mark.parametrize(
    ("name", "content", "options", "message"),
    [
        ("a.conllu", TREEBANK, {"column": "stem"}, "can name: 'id', 'form', 'lemma'"),
        ("a.conllu", TREEBANK, {"column": "xpos"}, "only '_'"),
        ("a.conllu", TREEBANK, {"name_column": "x"}, "name_column option can name: 'newdoc id'"),
        ("a.conllu", TREEBANK, {"delimiter": "\t"}, "delimiter has no effect"),
        ("a.conllu", TREEBANK.replace("\t", " "), {}, "line 4 is not CoNLL-U"),
        ("a.conllu", TREEBANK.replace("\n\n", "\n"), {}, "line 15 has the ID 1 where 8 is due"),
        ("a.vrt", VERTICAL, {}, "does not name its 3 columns"),
        ("a.vrt", DECLARED + "a\tb\n", {}, "line 17 has 2 fields"),
    ],
)
def test_mistakes(read, name, content, options, message):
    with pytest.raises(ValueError, match=message):
        read(name, content, **({"column": "lemma"} | options))
