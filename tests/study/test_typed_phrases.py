import numpy as np
import polars as pl
import pyarrow as pa
import pytest

import firth
from firth import Corpus, DocumentSpace, Tokenizer, WordSpace


def test_queries_merge_the_phrases_of_a_corpus_of_tokens(tmp_path):
    tokens = [["in", "New", "York", "now"], ["in", "Paris", "now"]]
    corpus = Corpus.from_tokens(tokens).merge_phrases(["New York"])
    assert len(corpus.concordance(["New", "York"])) == len(corpus.concordance("New York")) == 1
    WordSpace.fit(corpus, min_count=1, weighting="count").save(tmp_path / "words.npz")
    for words in (firth.load(tmp_path / "words.npz"), DocumentSpace.fit(corpus).terms()):
        assert words.most_similar("New York") == words.most_similar("New_York") != []
        merged, *typed = words.embed(["New_York", "New York", ["New", "York"]])
        assert merged.any()
        np.testing.assert_allclose(typed, [merged, merged])


@pytest.mark.parametrize("keep_text", [False, True])
@pytest.mark.parametrize("keep_positions", [False, True])
@pytest.mark.parametrize(("query", "match"), [("bank of eng*", "glob"), ("bank Of eng.+", "regex")])
def test_a_pattern_may_hold_a_stop_word(query, match, keep_positions, keep_text):
    options = {"keep_positions": keep_positions, "keep_text": keep_text}
    texts, tokenizer = ["Bank of England", "bank of sand"], Tokenizer(stopwords=["of"])
    corpus = Corpus.from_texts(texts, tokenizer=tokenizer, **options)
    assert [line[0] for line in corpus.concordance(query, match=match)] == [0]


@pytest.mark.parametrize("holder", [pa.array, pl.Series, lambda rows: list(map(np.array, rows))])
def test_phrases_merge_in_tokens_from_any_holder(holder):
    corpus = Corpus.from_tokens([["new", "york"], ["york"]]).merge_phrases(pa.array(["new york"]))
    found = DocumentSpace.fit(corpus).match(holder([["new", "york"]]), k=2)
    assert found.indices.tolist() == [[0, -1]]
