import cProfile
import io
import pickle
import sys
import threading
from pydoc_data.topics import topics

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

pytest.importorskip("sklearn")

import sklearn
from sklearn.exceptions import InconsistentVersionWarning, NotFittedError
from sklearn.feature_extraction import text
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.utils import estimator_checks

import firth
from firth.sklearn import (
    Bm25Transformer,
    CountVectorizer,
    HashingVectorizer,
    PpmiTransformer,
    TfidfVectorizer,
)
from tests.text.helpers import texts

PAIRS = [(CountVectorizer, text.CountVectorizer), (TfidfVectorizer, text.TfidfVectorizer)]
AWKWARD = ["ΟΔΟΣ.Α ΑΣ'Α Α.ΣΣ İSTANBUL", "Cafe\u0301 café ™x ﬁn किताब 漢字 é x²", "", "a"]
DOCUMENTS = [topic[:700] for topic in topics.values()] + AWKWARD
TRAIN, TEST = DOCUMENTS[::2], DOCUMENTS[1::2]
both = pytest.mark.parametrize(("ours", "theirs"), PAIRS)


def assert_same(ours, theirs):
    assert (type(ours), ours.dtype, ours.shape) == (type(theirs), theirs.dtype, theirs.shape)
    assert ours.indices.dtype == theirs.indices.dtype
    tolerance = 1e-5 if ours.dtype == np.float32 else 1e-12
    ours, theirs = ours.sorted_indices(), theirs.sorted_indices()
    np.testing.assert_array_equal(ours.indptr, theirs.indptr)
    np.testing.assert_array_equal(ours.indices, theirs.indices)
    np.testing.assert_allclose(ours.data, theirs.data, rtol=tolerance)


@both
@pytest.mark.filterwarnings("ignore:Only .* should be used")
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"lowercase": False},
        {"strip_accents": "unicode"},
        {"strip_accents": "ascii", "lowercase": False},
        {"preprocessor": str.swapcase},
        {"stop_words": "english", "ngram_range": (1, 3)},
        {"stop_words": ["the", "café"], "ngram_range": (2, 2)},
        {"min_df": 2, "max_df": 0.5},
        {"min_df": 0.1, "max_df": 9},
        {"min_df": 0.0},
        {"min_df": np.uint8(2), "max_features": np.int8(127), "ngram_range": (np.int8(1), 2)},
        {"max_features": 500},
        {"max_features": 500, "binary": True, "dtype": np.float32},
        {"max_features": 500, "min_df": 2, "dtype": np.int16},
        {"dtype": bool},
        {"dtype": bool, "max_features": 300},
        {"dtype": None, "max_features": 300},
        {"dtype": np.int8, "max_features": 30, "analyzer": "char"},
        {"stop_words": ["the", np.nan, None]},
        {"analyzer": "char", "ngram_range": (1, 3), "strip_accents": "unicode", "min_df": 2},
        {"analyzer": "char_wb", "ngram_range": (5, 6), "max_features": 200},
        {"token_pattern": r"[^,]+", "ngram_range": (1, 2)},
        {"token_pattern": r"\w*", "ngram_range": (1, 2)},
        {"vocabulary": ["the", "never seen", "class"]},
        {"vocabulary": {"of the": 1, "is": 0}, "ngram_range": (1, 2)},
        {"analyzer": "char_wb", "ngram_range": (2, 3)},
        {"analyzer": str.split},
        {"token_pattern": r"\b(\w)\w+"},
        {"tokenizer": str.split, "token_pattern": None},
    ],
    ids=str,
)
def test_same_results(ours, theirs, options):
    mine, reference = ours(**options), theirs(**options)
    assert_same(mine.fit_transform(iter(TRAIN)), reference.fit_transform(TRAIN))
    assert mine.vocabulary_ == reference.vocabulary_
    assert mine.fixed_vocabulary_ == reference.fixed_vocabulary_
    assert mine.get_feature_names_out().tolist() == reference.get_feature_names_out().tolist()
    for documents in (TEST, np.array(TEST), ["the class"]):
        assert_same(mine.transform(documents), reference.transform(documents))


@pytest.mark.parametrize(
    "options",
    [
        {"norm": None},
        {"norm": "l1", "sublinear_tf": True},
        {"use_idf": False},
        {"smooth_idf": False},
    ],
    ids=str,
)
def test_same_weights(options):
    mine, reference = TfidfVectorizer(**options), text.TfidfVectorizer(**options)
    assert_same(mine.fit(TRAIN).transform(TEST), reference.fit(TRAIN).transform(TEST))
    if mine.use_idf:
        np.testing.assert_array_equal(mine.idf_, reference.idf_)


@pytest.mark.filterwarnings("ignore:divide by zero")
def test_an_unseen_term_without_smoothing():
    options = {"vocabulary": ["the", "unseen"], "smooth_idf": False}
    expected = text.TfidfVectorizer(**options).fit_transform(TRAIN)
    assert_same(TfidfVectorizer(**options).fit_transform(TRAIN), expected)


ANALYZERS = [
    {},
    {"ngram_range": (1, 2), "stop_words": ["the", "éé"]},
    {"ngram_range": (1, 12)},
    {"token_pattern": r"\S+"},
    {"token_pattern": "[a-z]+"},
    {"token_pattern": r"\b[A-Za-z]{3,}\b"},
    {"token_pattern": r"\w+(?:-\w+)?"},
    {"analyzer": "char", "ngram_range": (2, 4)},
    {"analyzer": "char_wb", "ngram_range": (1, 2)},
    {"analyzer": "char_wb", "ngram_range": (4, 5)},
]


@pytest.mark.filterwarnings("ignore:Your stop_words")
@pytest.mark.parametrize("options", ANALYZERS, ids=str)
@settings(max_examples=15)
@given(st.lists(texts, max_size=5), st.booleans(), st.sampled_from([None, "unicode", "ascii"]))
def test_awkward_text(options, documents, lowercase, strip_accents):
    documents = [*documents, "some words"]
    options = options | {"lowercase": lowercase, "strip_accents": strip_accents}
    mine, reference = CountVectorizer(**options), text.CountVectorizer(**options)
    assert_same(mine.fit_transform(iter(documents)), reference.fit_transform(documents))
    assert mine.vocabulary_ == reference.vocabulary_


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"n_features": 7, "norm": None},
        {"n_features": 16, "binary": True, "norm": "l1"},
        {"n_features": 2**31 - 2, "ngram_range": (1, 2), "dtype": np.float32},
        {"alternate_sign": False, "analyzer": "char_wb", "ngram_range": (2, 3)},
        {"dtype": int, "norm": None},
    ],
    ids=str,
)
def test_same_hashes(options):
    ours, theirs = HashingVectorizer(**options), text.HashingVectorizer(**options)
    assert_same(ours.transform(DOCUMENTS), theirs.transform(DOCUMENTS))


@pytest.mark.parametrize("width", [np.int32(2**30), np.int32(2**31 - 1), np.uint8(200)])
def test_a_numpy_integer_as_the_width(width):
    expected = text.HashingVectorizer(n_features=int(width), norm=None).transform(TRAIN)
    assert_same(HashingVectorizer(n_features=width, norm=None).transform(TRAIN), expected)


@pytest.mark.parametrize("pattern", [r"(?u)\b\w\w+\b", "[a-z0-9ßσ]{2,}", "[^A-Zéς ]+"])
def test_every_character_splits_and_lowers_as_in_scikit_learn(pattern):
    characters = list(map(chr, range(sys.maxunicode + 1)))
    cased = [c for c in characters if c.lower() != c]
    documents = [f"x{c}y {c} z{c}" for c in cased + characters[:0x3100] + characters[::101]]
    mine, reference = (kind(token_pattern=pattern) for kind in PAIRS[0])
    assert (mine.fit_transform(documents) != reference.fit_transform(documents)).nnz == 0
    assert mine.vocabulary_ == reference.vocabulary_


@pytest.mark.parametrize("options", ANALYZERS, ids=str)
@pytest.mark.parametrize("kind", [CountVectorizer, TfidfVectorizer, HashingVectorizer])
def test_scikit_learn_analyzes_no_document_itself(kind, options):
    def analyses(vectorizer):
        with cProfile.Profile() as profile:
            vectorizer.fit(TRAIN).transform(TEST)
        return [entry for entry in profile.getstats() if "_analyze " in f"{entry.code} "]

    assert analyses(getattr(text, kind.__name__)(**options))
    assert not analyses(kind(**options))


@pytest.mark.parametrize(("threads", "expected"), [(1, False), (2, True)])
def test_threads(tiny_tasks, threads, expected):
    started = []
    steps = CountVectorizer(threads=threads), Bm25Transformer(threads=threads)
    threading.setprofile(lambda *_: started.append(True))
    try:
        for model in (make_pipeline(*steps), TfidfVectorizer(threads=threads)):
            sklearn.clone(model).fit(TRAIN).transform(TEST)
        HashingVectorizer(threads=threads).transform(TEST)
    finally:
        threading.setprofile(None)
    assert bool(started) == expected


@pytest.mark.parametrize("step", ["build_tokenizer", "build_preprocessor", "build_analyzer"])
@pytest.mark.parametrize("kind", [CountVectorizer, TfidfVectorizer, HashingVectorizer])
def test_a_step_can_be_replaced_in_a_subclass_or_an_instance(kind, step):
    def build(_=None):
        return str.upper if step == "build_preprocessor" else str.split

    theirs = type("Own", (getattr(text, kind.__name__),), {step: build})().fit_transform(TRAIN)
    instance = kind()
    setattr(instance, step, build)
    for ours in (type("Own", (kind,), {step: build})(), instance):
        assert abs(ours.fit_transform(TRAIN) - theirs).max() < 1e-12


@pytest.mark.parametrize("kind", [TfidfVectorizer, HashingVectorizer, PpmiTransformer])
def test_pickles_name_the_version_of_scikit_learn(kind):
    state = kind().__getstate__()
    assert state["_sklearn_version"] == sklearn.__version__
    with pytest.warns(InconsistentVersionWarning):
        kind().__setstate__(state | {"_sklearn_version": "0.1"})


def test_a_subclass_keeps_its_own_analyzer():
    class Initials(TfidfVectorizer):
        def build_analyzer(self):
            return lambda document: document[:1]

    assert Initials().fit(["fool", "wit"] * 99).vocabulary_ == {"f": 0, "w": 1}


@both
def test_files_and_bytes(ours, theirs, tmp_path):
    raw = ["Café crème".encode("latin-1"), b"more words"]
    paths = [tmp_path / "a", tmp_path / "b"]
    for path, content in zip(paths, raw, strict=True):
        path.write_bytes(content)
    expected = theirs(encoding="latin-1").fit_transform(raw)
    for kind, inputs in [("content", raw), ("file", map(io.BytesIO, raw)), ("filename", paths)]:
        assert_same(ours(input=kind, encoding="latin-1").fit_transform(inputs), expected)


@both
@pytest.mark.parametrize(
    ("options", "documents"),
    [
        ({}, "one string"),
        ({}, ["a"] * 99),
        ({}, [*TRAIN, np.nan]),
        ({"min_df": 0}, TRAIN),
        ({"min_df": 5, "max_df": 2}, TRAIN),
        ({"min_df": 1.0}, TRAIN),
        ({"ngram_range": (2, 1)}, TRAIN),
        ({"stop_words": "french"}, TRAIN),
        ({"vocabulary": ["a", "a"]}, TRAIN),
    ],
)
def test_same_errors(ours, theirs, options, documents):
    with pytest.raises(ValueError) as expected:  # noqa: PT011
        theirs(**options).fit(documents)
    with pytest.raises(expected.type) as raised:
        ours(**options).fit(documents)
    assert str(raised.value)[:40] == str(expected.value)[:40]


@both
def test_estimator_conventions(ours, theirs):
    assert ours().get_params() == theirs().get_params() | {"threads": None}
    for check in [
        estimator_checks.check_estimator_cloneable,
        estimator_checks.check_no_attributes_set_in_init,
        estimator_checks.check_parameters_default_constructible,
        estimator_checks.check_get_params_invariance,
        estimator_checks.check_set_params,
    ]:
        check(ours.__name__, ours())
    with pytest.raises(NotFittedError):
        ours().transform(TEST)
    fitted = ours().fit(TRAIN)
    assert_same(pickle.loads(pickle.dumps(fitted)).transform(TEST), fitted.transform(TEST))
    if "sparse_interface" in sklearn.get_config():
        with sklearn.config_context(sparse_interface="sparray"):
            assert_same(ours().fit_transform(TRAIN), theirs().fit_transform(TRAIN))


def test_grid_search_in_two_processes():
    labels = ["class" in document for document in DOCUMENTS]

    def scores(vectorizer, n_jobs):
        pipeline = make_pipeline(vectorizer, PpmiTransformer(), MultinomialNB())
        grid = {"countvectorizer__min_df": [1, 3], "ppmitransformer__alpha": [0.75, 1.0]}
        search = GridSearchCV(pipeline, grid, cv=2, n_jobs=n_jobs, error_score="raise")
        return search.fit(DOCUMENTS, labels).cv_results_["mean_test_score"].tolist()

    assert scores(CountVectorizer(), 2) == scores(text.CountVectorizer(), 1)


@estimator_checks.parametrize_with_checks([PpmiTransformer(), Bm25Transformer()])
def test_transformers_pass_the_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("options", [{}, {"alpha": 0.75, "shift": 2, "add_k": 1, "base": 10}])
def test_ppmi_weighs_each_row_by_the_fitted_columns(options):
    counts = np.random.default_rng(0).poisson(0.7, (20, 9)) ** 3
    transformer = PpmiTransformer(**options).fit(counts)
    expected = firth.ppmi(counts, **options).toarray()
    assert expected[3:5].any()
    np.testing.assert_allclose(transformer.transform(counts[3:5]).toarray(), expected[3:5])


def test_ppmi_gives_no_weight_to_a_column_it_never_saw():
    transformer = PpmiTransformer().fit([[1, 7, 0]])
    np.testing.assert_allclose(transformer.transform([[1, 0, 1]]).toarray(), [[2, 0, 0]])


def test_bm25_weighs_each_row_as_a_document_of_the_fitted_collection():
    counts = np.random.default_rng(0).poisson(0.7, (20, 9))
    weights = Bm25Transformer(k1=1.2, b=0.5).fit(counts).transform(counts[3:5])
    np.testing.assert_allclose(weights.toarray(), firth.bm25(counts, k1=1.2, b=0.5).toarray()[3:5])
