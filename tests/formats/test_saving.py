import json
import pickle
import tracemalloc
import zipfile

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import firth
from firth import Corpus, DocumentSpace, Tokenizer, Vocabulary, WordSpace
from firth.engine.core.memory import is_mapped
from tests.formats.models import MODELS, contents, corpus, words

either_way = pytest.mark.parametrize("mapped", [False, True], ids=["read", "mapped"])


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.npz"


@either_way
@pytest.mark.parametrize("kind", MODELS)
def test_a_model_comes_back_and_gives_the_same_bytes(kind, mapped, path, monkeypatch):
    model = MODELS[kind]()
    model.save(path)
    saved = path.read_bytes()
    monkeypatch.setattr("firth.formats.archive.PIECE", 8)
    loaded = firth.load(path, mmap=mapped)
    loaded.save(str(path))
    assert contents(loaded) == contents(model)
    assert path.read_bytes() == saved
    assert list(path.parent.iterdir()) == [path]


@either_way
@pytest.mark.filterwarnings("ignore:no term has any weight")
@pytest.mark.parametrize("kind", ["tfidf", "bm25", "count"])
def test_loaded_documents_answer_alike(kind, mapped, path):
    model = MODELS[kind]()
    model.save(path)
    loaded = firth.load(path, mmap=mapped)
    assert loaded.search("King’s CAFÉ wit") == model.search("King’s CAFÉ wit") != []
    assert (loaded.transform(["wit wit"]) != model.transform(["wit wit"])).nnz == 0
    assert loaded.explain("comedy", "duel") == model.explain("comedy", "duel") != []
    assert loaded.duplicates(0.1) == model.duplicates(0.1) != []
    assert contents(loaded.terms()) == contents(model.terms())


@either_way
@pytest.mark.parametrize("kind", ["words", "dense"])
def test_loaded_words_answer_alike(kind, mapped, path):
    model = MODELS[kind]()
    model.save(path)
    loaded = firth.load(path, mmap=mapped)
    assert loaded.most_similar("Fool") == model.most_similar("Fool") != []
    assert loaded.analogy("fool", "wit", "battle") == model.analogy("fool", "wit", "battle")
    assert contents(loaded.reduce(2)) == contents(model.reduce(2))
    assert repr(loaded.table()) == repr(model.table())


@either_way
def test_large_arrays_stay_on_disk_only_if_asked(mapped, path):
    for kind, arrays in {
        "corpus": lambda model: [model.tokens, model.offsets],
        "words": lambda model: [model.vectors.data, model.vectors.indices],
        "dense": lambda model: [model.vectors],
    }.items():
        MODELS[kind]().save(path)
        for array in arrays(firth.load(path, mmap=mapped)):
            assert is_mapped(array) == mapped
            assert not mapped or array.ctypes.data % 64 == 0


ANY_TEXT = st.text(st.sampled_from('a\0\n\r"\\ \ud83d\ude00😀\u2028é'), max_size=4)
ANY_NAME = st.recursive(
    st.one_of(
        *(ANY_TEXT, st.integers(), st.floats(allow_nan=False), st.none(), st.booleans()),
        (st.datetimes() | st.times()).map(lambda time: time.replace(fold=0)),
        *(st.dates(), st.timedeltas(), st.uuids(), st.decimals(allow_nan=False)),
    ),
    lambda names: st.tuples(names, names),
    max_leaves=3,
)


@pytest.mark.filterwarnings("ignore:stopwords lists words")
@given(st.lists(ANY_TEXT, unique=True), st.lists(ANY_NAME))
def test_any_string_and_any_plain_name_comes_back(path, vocabulary, names):
    tokenizer = Tokenizer(stopwords=vocabulary)
    Corpus([], [0] * (len(names) + 1), vocabulary, names=names, tokenizer=tokenizer).save(path)
    loaded = firth.load(path)
    assert (loaded.vocabulary.words, loaded.tokenizer) == (vocabulary, tokenizer)
    assert repr(list(loaded.names)) == repr(names)


def test_numpy_names_become_plain_and_other_objects_are_refused(path):
    Corpus.from_texts(["a", "b"], names=[np.int64(7), np.str_("x")]).save(path)
    with pytest.raises(TypeError, match=r"not the frozenset .*convert it with str"):
        Corpus.from_texts(["a"], names=[frozenset()]).save(path)
    assert firth.load(path).names == [7, "x"]


def test_a_stemmer_is_asked_for_again(path):
    def stem(word):
        return word.removesuffix("s")

    DocumentSpace.fit(Corpus.from_texts(["fools", "wit"], tokenizer=Tokenizer(stemmer=stem))).save(
        path
    )
    assert firth.load(path, stemmer=stem).search("wits")[0].name == 1
    with pytest.raises(ValueError, match=r"model\.npz was made with a stemmer"):
        firth.load(path)
    with pytest.raises(ValueError, match="made with another stemmer"):
        firth.load(path, stemmer="porter")
    corpus().save(path)
    with pytest.raises(ValueError, match="made without a stemmer"):
        firth.load(path, stemmer=stem)


@pytest.mark.parametrize("kind", MODELS)
def test_a_model_survives_pickle(kind, path):
    MODELS[kind]().save(path)
    model = firth.load(path, mmap=True)
    assert contents(pickle.loads(pickle.dumps(model))) == contents(model)


def test_indexes_do_not_travel_in_a_pickle():
    model = MODELS["bm25"]()
    before = pickle.dumps(model)
    model.search("wit"), model.most_similar("duel")
    assert pickle.dumps(model) == before


def test_numpy_reads_the_file_without_firth(path):
    model = words()
    model.save(path)
    with np.load(path) as file:
        assert json.loads(file["manifest.json"])["kind"] == "word_space"
        assert json.loads(file["words.json"]) == model.vocabulary.words
        assert file["data"].tolist() == model.vectors.data.tolist()


@either_way
def test_a_file_past_the_limits_of_plain_zip_comes_back(path, mapped, monkeypatch):
    monkeypatch.setattr(zipfile, "ZIP64_LIMIT", 100)
    words().save(path)
    assert b"PK\x06\x06" in path.read_bytes()
    assert contents(firth.load(path, mmap=mapped)) == contents(words())


def test_saving_makes_no_copy(path, monkeypatch):
    monkeypatch.setattr("firth.formats.archive.PIECE", 1 << 12)
    model = WordSpace(
        np.ones((2, 1 << 10), np.float32).repeat(256, 0), Vocabulary(map(str, range(512)))
    )
    model.save(path)
    tracemalloc.start()
    model.save(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < model.vectors.nbytes / 8
