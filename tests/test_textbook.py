"""The standard teaching examples of vector semantics, to four places.

The Wikipedia table of collocations is in ``engine/test_association.py``, and the counts of the real
plays are in ``text/test_corpus.py``.
"""

from functools import partial

import numpy as np
import pytest

from firth import Corpus, Tokenizer, cosine, idf, ppmi, tfidf

assert_close = partial(np.testing.assert_allclose, atol=5e-5, rtol=0)

# battle, good, fool and wit in As You Like It, Twelfth Night, Julius Caesar and Henry V
PLAYS = np.array([[1, 0, 7, 13], [114, 80, 62, 89], [36, 58, 1, 4], [20, 15, 2, 3]]).T
WORDS = ["romeo", "salad", "falstaff", "forest", "battle", "wit", "fool", "good", "sweet"]
DF = [1, 2, 4, 12, 21, 34, 36, 37, 37]
IDF = [1.5682, 1.2672, 0.9661, 0.4890, 0.2460, 0.0367, 0.0119, 0, 0]
# apricot, pineapple, digital and information by computer, data, pinch, result and sugar
COMPANY = np.array([[0, 0, 1, 0, 1], [0, 0, 1, 0, 1], [2, 1, 0, 1, 0], [1, 6, 0, 4, 0]])


def test_idf():
    assert_close(idf(df=DF, n_documents=37), IDF)


def test_idf_of_the_real_plays(data):
    plays = Corpus.from_files(data / "shakespeare", unit="file", tokenizer=Tokenizer(joiners="'-"))
    counts = plays.document_term()[:, [plays.vocabulary[word] for word in WORDS]]
    assert counts.count_nonzero(axis=0).tolist() == DF
    assert_close(idf(counts), IDF)


def test_tfidf():
    weights = tfidf(PLAYS, idf=idf(df=[21, 37, 36, 34], n_documents=37))
    expected = [
        [0.0740, 0, 0.2221, 0.2819],
        [0, 0, 0, 0],
        [0.0187, 0.0211, 0.0036, 0.0083],
        [0.0486, 0.0442, 0.0175, 0.0221],
    ]
    assert_close(weights.T.toarray(), expected)


def test_cosines_of_plays():
    assert_close(cosine(PLAYS[[0, 2, 1]], PLAYS[[1, 3, 2]], paired=True), [0.9499, 0.9991, 0.8090])


def test_cosines_of_words():
    battle, soldier, fool, clown = [1, 1, 8, 15], [2, 2, 12, 36], [37, 58, 1, 5], [6, 117, 0, 0]
    found = [cosine(battle, soldier), cosine(fool, clown), cosine(battle, clown)]
    assert_close(found, [0.9859, 0.8671, 0.0615])


def test_ppmi():
    fruit = [0, 0, 2.2479, 0, 2.2479]
    expected = [fruit, fruit, [1.6630, 0, 0, 0, 0], [0, 0.5661, 0, 0.4666, 0]]
    assert_close(ppmi(COMPANY).toarray(), expected)


@pytest.mark.parametrize(
    ("cure", "expected"),
    [
        ({"add_k": 1}, [0.8931, 0.8931, 0.6333, 0.4374]),
        ({"add_k": 2}, [0.5607, 0.6159, 0.5834, 0.3748]),
        ({"alpha": 0.75}, [1.9823, 1.5436, 0.7523, 0.5314]),
    ],
)
def test_cures_for_the_bias_toward_rare_words(cure, expected):
    assert_close(ppmi(COMPANY, **cure)[[0, 2, 3, 3], [2, 0, 1, 3]], expected)
