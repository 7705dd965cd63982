import pickle

import numpy as np
import pytest

import firth
from firth import Corpus, DocumentSpace
from tests import naive_spaces as naive

TEXTS = ["ship boat boat", "boat ocean", "ship voyage", "", "tree wood", "wood forest ship"]
KINDS = ["sea", "sea", "sea", "land", "land", "land"]


@pytest.fixture(params=["tfidf", "bm25", "count"])
def documents(request):
    corpus = Corpus.from_texts(TEXTS, names=list("abcdef"), labels={"kind": KINDS})
    return DocumentSpace.fit(corpus, weighting=request.param)


def test_documents_and_queries_meet_in_the_leading_dimensions(documents):
    table, queries = documents.vectors.toarray().astype(float), ["ocean ocean ship", "forest"]
    lengths = np.linalg.norm(table, axis=1, keepdims=True)
    basis = np.linalg.svd(table / np.where(lengths, lengths, 1))[2][:2].T
    expected = naive.cosines(documents.transform(queries) @ basis, table @ basis)
    topics = documents.reduce(2)
    np.testing.assert_allclose(
        topics.match(queries, 2).scores, -np.sort(-expected)[:, :2], atol=1e-5
    )
    assert topics.search(queries[1], 1, among=["f"]) == [
        ("f", pytest.approx(expected[1, 5], abs=1e-5))
    ]
    np.testing.assert_allclose(topics.transform(TEXTS), topics.vectors, atol=1e-6)
    assert topics.search("unknown") == topics.most_similar("d") == []
    assert documents.vectors.shape == table.shape


def test_at_full_rank_the_cosines_stay(documents):
    expected = documents.neighbors(1, threshold=0.01).scores
    np.testing.assert_allclose(
        documents.reduce().neighbors(1, threshold=0.01).scores, expected, atol=1e-5
    )


def test_a_reduced_space_is_saved_whole(documents, tmp_path):
    topics = documents.reduce(2)
    topics.save(tmp_path / "topics.npz")
    for copy in (
        firth.load(tmp_path / "topics.npz", mmap=True),
        pickle.loads(pickle.dumps(topics)),
    ):
        assert repr(copy).startswith("<DocumentSpace of 6 documents by 2 dimensions from 7 terms")
        assert copy.search("ocean") == topics.search("ocean")
        assert list(copy.classify(["ocean", "tree"], "kind")) == ["sea", "land"]
        assert copy.terms().most_similar("tree", 1)[0].name == "wood"


@pytest.mark.parametrize(
    "call",
    [
        lambda topics: topics.keywords("a"),
        lambda topics: topics.explain("a", "b"),
        lambda topics: topics.reduce(1),
        lambda topics: topics.add(["ship"], ["g"]),
        lambda topics: topics.select(["a"]),
    ],
)
def test_what_needs_terms_is_refused(call):
    with pytest.raises(ValueError, match="ask the space that it was reduced from"):
        call(DocumentSpace.fit(Corpus.from_texts(TEXTS, names=list("abcdef"))).reduce(2))


@pytest.mark.parametrize("seed", [0, 1])
def test_a_document_that_no_dimension_reaches_matches_nothing(seed):
    texts = [
        " ".join(map(str, row)) for row in np.random.default_rng(0).integers(0, 300, (400, 20))
    ]
    chain = ["0 link0", *(f"link{at} link{at + 1}" for at in range(30))]
    topics = DocumentSpace.fit(Corpus.from_texts([*texts, *chain, "far off"])).reduce(3, seed=seed)
    assert topics.vectors[:401].any(axis=1).all()
    assert not topics.vectors[-10:].any()
    assert topics.search("far") == topics.search("link30") == []
    with pytest.warns(firth.InputWarning, match="no dimension has any weight"):
        topics.clusters()
