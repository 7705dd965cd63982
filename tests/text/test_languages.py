import io
import json
import pickle
import zipfile
from pathlib import Path

import pytest

import firth
from firth import Corpus, DocumentSpace, Tokenizer
from firth.text.tokenizer import languages
from tests.text.helpers import spelled

STOP_LIST = "\ufeff | A list.\n\nder   | article\n# a comment\nthe,of, ours\nein eine # two\n"
RELEASED = Path(__file__).parents[1] / "formats"


@pytest.mark.parametrize("read", [io.StringIO, lambda text: text.splitlines(keepends=True)])
def test_stop_lists_as_published(read):
    assert Tokenizer(stopwords=read(STOP_LIST)).stopwords == {
        "der",
        "the",
        "of",
        "ours",
        "ein",
        "eine",
    }


def test_stop_words_that_hold_signs():
    tokenizer = Tokenizer(pattern="[^;]+", stopwords=io.StringIO("#tag\nnew york | a city\n# no\n"))
    assert tokenizer("#tag;New York;new;no") == ["new", "no"]
    assert Tokenizer(pattern=r"\S+", stopwords=["1,000"])("1 1,000") == ["1"]


def test_stop_words_that_the_tokenizer_splits(recwarn):
    assert Tokenizer(stopwords=["didn't"], joiners="'")("Didn’t go") == ["go"]
    assert Tokenizer(stopwords=["didn't", "didn", "t", "."])("Didn’t go") == ["go"]
    assert not recwarn
    with pytest.warns(UserWarning, match="""never left out: "didn't", 'new york'. .*joiners"""):
        Tokenizer(stopwords=["didn't", "the", "new york"])


def test_a_named_stemmer_travels_with_its_model(tmp_path):
    tokenizer = Tokenizer(stopwords="german", stemmer="german")
    space = DocumentSpace.fit(Corpus.from_texts(["der Baum", "die Häuser"], tokenizer=tokenizer))
    space.save(tmp_path / "model.npz")
    for copy in (firth.load(tmp_path / "model.npz"), pickle.loads(pickle.dumps(space))):
        assert copy.tokenizer == tokenizer
        assert [hit.name for hit in copy.search("des Hauses")] == [1]
    with pytest.raises(ValueError, match="made with another stemmer"):
        firth.load(tmp_path / "model.npz", stemmer="english")


def test_another_release_of_a_named_stemmer_is_noticed(tmp_path):
    Corpus.from_texts(["cats"], tokenizer=Tokenizer(stemmer="english"), to=tmp_path / "new.npz")
    with (
        zipfile.ZipFile(tmp_path / "new.npz") as new,
        zipfile.ZipFile(tmp_path / "old.npz", "w") as old,
    ):
        manifest = json.loads(new.read("manifest.json"))
        manifest["tokenizer"]["samples"]["stemmer"]["cats"] = "ca"
        for name in new.namelist():
            old.writestr(name, json.dumps(manifest) if name == "manifest.json" else new.read(name))
    with pytest.warns(UserWarning, match="another release of the english stemmer"):
        assert firth.load(tmp_path / "old.npz").tokenizer("cats") == ["cat"]


@pytest.mark.parametrize(
    ("name", "own", "wrong"),
    [
        ("stemmer", lambda word: word[:4], lambda word: word.rstrip("s")),
        ("stemmer", {"fools": "fool"}.__getitem__, str),
        ("split", list, str.split),
    ],
)
def test_a_model_is_loaded_only_with_its_own_function(tmp_path, name, own, wrong):
    path, tokenizer = tmp_path / "model.npz", Tokenizer(**{name: own})
    Corpus.from_texts(["fools"], tokenizer=tokenizer).save(path)
    assert firth.load(path, **{name: own}).tokenizer == tokenizer
    with pytest.raises(ValueError, match=rf"pass the same one to firth.load\(path, {name}="):
        firth.load(path)
    with pytest.raises(ValueError, match=f"made with another {name}"):
        firth.load(path, **{name: wrong})


def test_queries_and_concordances_go_through_the_segmenter():
    words = ["北京", "大学", "我", "爱", "在"]

    def segment(text):
        return sorted((word for word in words if word in text), key=text.index)

    corpus = Corpus.from_texts(["我爱北京", "在北京大学"], tokenizer=Tokenizer(split=segment))
    assert spelled(corpus) == [["我", "爱", "北京"], ["在", "北京", "大学"]]
    assert DocumentSpace.fit(corpus).search("北京大学")[0].name == 1
    assert [line.name for line in corpus.concordance("北京大学")] == [1]
    with pytest.raises(TypeError, match="result of split must be a list of strings, not one"):
        Corpus.from_texts(["a"], tokenizer=Tokenizer(split=str))


def test_a_released_model_keeps_its_rules(tmp_path):
    text, old_words = "ﬁsh co\xadop Pythonプ Łuk", ["ﬁsh", "co", "op", "pythonプ", "łuk"]
    loaded = firth.load(RELEASED / "version_1" / "corpus.npz")
    loaded.save(tmp_path / "again.npz")
    pickled = pickle.loads((RELEASED / "pickles_1" / "model_corpus.pickle").read_bytes())
    for old in (loaded, firth.load(tmp_path / "again.npz"), pickle.loads(pickle.dumps(pickled))):
        assert old.tokenizer(text) == old_words
        assert spelled(Corpus.from_texts([text], tokenizer=old.tokenizer)) == [old_words]


def test_named_stop_lists():
    assert all(len(languages.named_stop_list(name)) > 50 for name in languages.STOP_LISTS)
    assert Tokenizer(stopwords="English")("I don't think it's so") == ["think"]
    with pytest.raises(ValueError, match=r"segmenter as Tokenizer\(split="):
        Tokenizer(stopwords="chinese")
    assert Tokenizer(stopwords="chinese", split=str.split)("以色列 和 比利时") == [
        "以色列",
        "比利时",
    ]
    with pytest.raises(ValueError, match="one of the languages chinese, danish"):
        Tokenizer(stopwords="the")
