"""Chain public calls at random, and compare each step with a model that holds only the texts."""

import copy
import datetime
import itertools
import math
import pickle
import re
import tempfile
import warnings
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import HealthCheck, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    precondition,
    rule,
    run_state_machine_as_test,
)
from pyarrow import parquet

import firth

WORDS, STOPS = ["cat", "dog", "owl"], ["the", "of"]
STOPPED, PRUNED = "", None  # what is left in the place of a word
JOIN = [0, 0]  # stands between the documents of a group, and is as long as any window here
QUERIES = ["Cat dog, dog", "the cat of dog owl secret0 secret1 zebra"]
LABELS = [1000, 1001, 2000]  # the numbers from which labels are made
PHRASES = ["cat dog", "dog dog", "owl cat", "cat of dog"]

TEXT = st.lists(st.sampled_from([*WORDS, *STOPS, "Cat", "dog,", "@"]), max_size=7).map(" ".join)
COPIES = {"pickle": lambda model: pickle.loads(pickle.dumps(model)), "deepcopy": copy.deepcopy}
SOURCES = {"list": list, "stream": iter, "arrow": pa.array, "pandas": pd.Series, "parquet": list}
WAYS = ["as it is"] * 3 + ["file", "mapped", *COPIES]
FILTERS = st.sampled_from(["mask", "list of flags", "names", "Rows", "row numbers", "0 or 1"])


def day(number):
    return datetime.date(2020, 1, 1) + datetime.timedelta(number)


# For each kind of column: the value for a number, and what holds those values.
COLUMNS = {
    "strings": (lambda n: f"name{n}x", list),
    "integers": (lambda n: n + 1, list),
    "large": (
        lambda n: 5 if n in (0, 2000) else 2**63 + n,
        lambda values: np.array(values, np.uint64),
    ),
    "dates": (day, list),
    "nanoseconds": (day, lambda values: np.array(values, "datetime64[ns]")),
    "timestamps": (day, lambda values: pd.Series(pd.to_datetime(values))),
    "tuples": (lambda n: ("act", n), list),
    "repeats": (lambda n: f"side{n % 2}", list),
    "arrow": (lambda n: f"name{n}x", lambda values: pa.array(values, pa.string())),
    "pandas": (lambda n: f"name{n}x", lambda values: pd.Series(values, dtype="string")),
}


def comparable(value):
    is_time = isinstance(value, datetime.date | np.datetime64)
    return str(np.datetime64(value, "us")) if is_time else value


class Document(NamedTuple):
    name: object  # None if it goes by its row number
    label: object
    words: list
    numbers: list  # of the texts that it was made of


class Naive(NamedTuple):
    """Documents as lists of words, and the rules that read more of them."""

    stops: list
    documents: tuple = ()
    phrases: tuple = ()

    def read(self, text):
        words = [STOPPED if w in self.stops else w for w in re.findall(r"\w+", text.lower())]
        for phrase in self.phrases:
            words = merged(words, phrase)
        return words

    def each(self, change):
        changed = (each._replace(words=change(each.words)) for each in self.documents)
        return self._replace(documents=tuple(changed))

    @property
    def names(self):
        return [row if each.name is None else each.name for row, each in enumerate(self.documents)]

    @property
    def counts(self):
        return Counter(word for each in self.documents for word in each.words if word)

    def pairs(self, span):
        return Counter(
            pair
            for each in self.documents
            for distance in range(1, span + 1)
            for pair in zip(each.words, each.words[distance:], strict=False)
            if all(pair)
        )

    def weights(self, words):
        """Return tf-idf, under which an unknown word weighs as the rarest term does."""
        found = Counter(word for each in self.documents for word in set(each.words) if word)

        def idf(word):
            df = found[word] or min(found.values())
            return 1 + math.log((1 + len(self.documents)) / (1 + df))

        return {w: (1 + math.log(n)) * idf(w) for w, n in Counter(filter(None, words)).items()}

    def cosines(self, words):
        query, rows = self.weights(words), [self.weights(each.words) for each in self.documents]
        dots = [sum(query[word] * row.get(word, 0) for word in query) for row in rows]
        return [
            dot and dot / math.hypot(*query.values()) / math.hypot(*row.values())
            for dot, row in zip(dots, rows, strict=True)
        ]


def merged(words, phrase):
    size = len(phrase)
    if words[:size] == phrase:
        return ["_".join(filter(None, phrase)), *merged(words[size:], phrase)]
    return words and [words[0], *merged(words[1:], phrase)]


def check_documents(model, naive):
    assert list(map(comparable, model.names)) == list(map(comparable, naive.names))
    labels = model.labels.get("kind", [None] * len(model))
    labels = labels if labels.dtype.kind == "M" else labels.tolist()
    assert list(map(comparable, labels)) == [comparable(each.label) for each in naive.documents]
    vocabulary = model.vocabulary
    assert Counter(dict(zip(vocabulary, vocabulary.counts.tolist(), strict=True))) == naive.counts


def check_corpus(corpus, naive):
    check_documents(corpus, naive)
    words, cells = corpus.vocabulary.words, corpus.cooccurrence((0, 2)).todok()
    assert {(words[i], words[j]): n for (i, j), n in cells.items()} == naive.pairs(2)
    found = firth.collocations(corpus, min_count=1)
    assert {(each.first, each.second): each.count for each in found} == naive.pairs(1)
    for query in ("Owl", "dog cat"):
        sought = naive.read(query)
        expected = [
            comparable(name)
            for name, each in zip(naive.names, naive.documents, strict=True)
            for at in range(len(each.words))
            if each.words[at : at + len(sought)] == sought
        ]
        assert [comparable(line.name) for line in corpus.concordance(query)] == expected


def check_hits(hits, naive, query, rows):
    cosines = naive.cosines([word for word in naive.read(query) if word in naive.counts])
    expected = [(repr(comparable(naive.names[row])), cosines[row]) for row in rows if cosines[row]]
    found = [(repr(comparable(name)), score) for name, score in hits]
    assert sorted(found) == [(name, pytest.approx(score, 1e-5)) for name, score in sorted(expected)]


def check_space(space, naive):
    check_documents(space, naive)
    size = len(naive.documents)
    for query in QUERIES:
        check_hits(space.search(query, size), naive, query, range(size))
    expected = [naive.cosines(naive.read(query)) for query in QUERIES]
    np.testing.assert_allclose(space.match(QUERIES, size).to_csr().toarray(), expected, 1e-5)


def spelled_filter(way, flags, naive):
    """Return a filter, and the rows that it means, or None if it must be refused."""
    names, rows = naive.names, np.flatnonzero(flags)
    numbered = any(type(name) is int and name != row for row, name in enumerate(names))
    if way == "0 or 1" and len(flags) > 2:
        return np.array(flags, int), None
    if way == "row numbers" and len(rows) < len(flags):
        return rows[::-1], None if numbered else rows[::-1]
    if way == "Rows":
        return firth.Rows(rows[::-1]), rows[::-1]
    if way == "names" and names != [1]:  # which could as well be a mask
        chosen = list(dict.fromkeys(names[row] for row in rows[::-1]))
        return chosen, [row for name in chosen for row in range(len(names)) if names[row] == name]
    return np.array(flags) if way == "mask" else flags, rows


class Session(RuleBasedStateMachine):
    """A corpus and a space that was once fitted on it, each beside its naive model."""

    def __init__(self, name_kind, label_kind):
        super().__init__()
        self.name_kind, self.label_kind = name_kind, label_kind
        self.folder, self.numbers = tempfile.TemporaryDirectory(), itertools.count()
        self.pruned = False

    def teardown(self):
        self.corpus = self.space = None  # Windows cannot delete a mapped file
        self.folder.cleanup()

    def new(self, texts, tokenizer, naive, named=True):
        """Read more texts. Each ``@`` becomes a word that only its own text has."""
        numbers = [next(self.numbers) for _ in texts]
        texts = [text.replace("@", f"secret{n}") for text, n in zip(texts, numbers, strict=True)]
        name_of, hold_names = COLUMNS[self.name_kind or "strings"]
        label_of, hold_labels = COLUMNS[self.label_kind]
        named = named and self.name_kind is not None
        names = [name_of(n) if named else None for n in numbers]
        labels = [label_of(LABELS[n % 3]) for n in numbers]
        options = {"tokenizer": tokenizer, "keep_text": self.keep_text}
        if self.source == "parquet" and isinstance(names[0], str):  # a file's cells are text
            labels = list(map(str, labels))
            path = Path(self.folder.name, "texts.parquet")
            parquet.write_table(pa.table({"id": names, "kind": labels, "text": texts}), path)
            columns = {"column": "text", "name_column": "id", "label_columns": ["kind"]}
            corpus = firth.Corpus.from_files(path, **columns, **options)
        else:
            options |= {"labels": {"kind": hold_labels(labels)}}
            options |= {"names": hold_names(names) if named else None}
            corpus = firth.Corpus.from_texts(SOURCES[self.source](texts), **options)
        columns = names, labels, map(naive.read, texts), ([n] for n in numbers)
        return corpus, tuple(map(Document, *columns))

    @initialize(
        texts=st.lists(TEXT, min_size=2, max_size=4),
        ways=st.permutations(WAYS),
        stops=st.sampled_from([STOPS, []]),
        keep_text=st.booleans(),
        source=st.sampled_from(list(SOURCES)),
    )
    def read(self, texts, ways, stops, keep_text, source):
        self.ways, self.keep_text, self.source = itertools.cycle(ways), keep_text, source
        texts = ["The cat of dog, cat @ dog owl cat dog", *texts]
        corpus, documents = self.new(texts, firth.Tokenizer(stopwords=stops), Naive(stops))
        self.now(corpus, Naive(stops, documents))
        self.fit()

    def stored(self, model, naive):
        """Pass the result of a step through a file or a copy, or not, each in its turn."""
        way, path = next(self.ways), Path(self.folder.name, f"{type(model).__name__}.npz")
        if way not in ("file", "mapped"):
            return COPIES[way](model) if way in COPIES else model
        model.save(path)
        held = re.findall(rb"(?:secret|name)(\d+)", path.read_bytes())
        present = {number for each in naive.documents for number in each.numbers}
        assert set(map(int, held)) <= present | set(LABELS), "the file holds what was left out"
        return firth.load(path, mmap=way == "mapped")

    def now(self, model, naive):
        model = self.stored(model, naive)
        if isinstance(model, firth.Corpus):
            self.corpus, self.texts = model, naive
            check_corpus(model, naive)
        else:
            self.space, self.fitted = model, naive
            check_space(model, naive)

    @precondition(lambda self: self.texts.counts)
    @rule()
    def fit(self):
        self.now(firth.DocumentSpace.fit(self.corpus), self.texts)

    @precondition(lambda self: max(self.texts.counts.values(), default=0) > 1)
    @rule()
    def prune(self):
        counts = self.texts.counts
        self.pruned |= any(counts[word] < 2 for word in self.corpus.vocabulary)
        naive = self.texts.each(lambda words: [PRUNED if counts[w] == 1 else w for w in words])
        self.now(self.corpus.prune(min_count=2), naive)

    @precondition(lambda self: any(self.texts.counts[word] > 1 for word in WORDS))
    @rule()
    def count_contexts(self):
        """Neither a stop word nor a word that is too rare lets its neighbours meet."""
        counts, pairs = self.texts.counts, self.texts.pairs(1)
        word = max(WORDS, key=counts.__getitem__)
        near = {other: n for other in counts if (n := pairs[word, other] + pairs[other, word])}
        found = firth.collocates(self.corpus, word, window=1, min_count=1)
        assert {each.word: each.count for each in found} == near
        space = firth.WordSpace.fit(self.corpus, window=1, weighting="count", min_count=2)
        assert dict(space.associates(word, None)) == {w: near[w] for w in near if counts[w] > 1}

    @rule(phrase=st.sampled_from(PHRASES))
    def merge(self, phrase):
        words = self.texts.read(phrase)
        if STOPPED in words and self.pruned:  # then one kind of gap cannot be told from the other
            with pytest.raises(firth.InvalidValueError, match="before you prune"):
                self.corpus.merge_phrases([phrase])
        elif len(words) == len(phrase.split()):  # no part of it has been merged
            naive = self.texts.each(lambda each: merged(each, words))
            naive = naive._replace(phrases=(*naive.phrases, words))
            self.now(self.corpus.merge_phrases([phrase]), naive)

    @rule(of_space=st.booleans(), way=FILTERS, bits=st.integers(0, 255))
    def select(self, of_space, way, bits):
        model, naive = (self.space, self.fitted) if of_space else (self.corpus, self.texts)
        flags = [not bits >> row & 1 for row in range(len(model))]
        chosen, rows = spelled_filter(way, flags, naive)
        if not any(any(each.words) for each in itertools.compress(naive.documents, flags)):
            return
        if rows is None:
            with pytest.raises(firth.InvalidValueError):
                model.select(chosen)
            return
        if of_space:
            check_hits(model.search(QUERIES[1], len(model), among=chosen), naive, QUERIES[1], rows)
        kept = tuple(naive.documents[row] for row in rows)
        self.now(model.select(chosen), naive._replace(documents=kept))

    @rule()
    def group(self):
        groups = {}
        for _, label, words, numbers in self.texts.documents:
            group = groups.setdefault(label, Document(label, label, [], []))
            group.words.extend(words + JOIN)
            group.numbers.extend(numbers)
        self.now(self.corpus.group("kind"), self.texts._replace(documents=tuple(groups.values())))

    @rule(texts=st.lists(TEXT, min_size=1, max_size=2))
    def concat(self, texts):
        corpus, documents = self.new(texts, self.corpus.tokenizer, self.texts)
        if not self.is_free(documents, self.texts):
            return
        is_closed = self.corpus.tokenization.vocabulary != "open"
        if is_closed and set(corpus.vocabulary) - set(self.corpus.vocabulary):
            with pytest.raises(firth.InvalidValueError, match="too low"):
                firth.Corpus.concat([self.corpus, corpus])
        else:
            naive = self.texts._replace(documents=self.texts.documents + documents)
            self.now(firth.Corpus.concat([self.corpus, corpus]), naive)

    @precondition(lambda self: self.name_kind != "repeats")
    @rule(text=TEXT, named=st.booleans())
    def add(self, text, named):
        corpus, [document] = self.new([text], self.space.tokenizer, self.fitted, named)
        if not self.is_free([document], self.fitted):
            return
        with warnings.catch_warnings(record=True, action="always") as warned:
            space = self.space.add(corpus)
        if any(each.category is firth.InputWarning for each in warned):  # it was pruned
            known = [word for word in document.words if word in self.fitted.counts]
            assert len(known) < len([*filter(None, document.words)])
            document = document._replace(words=known)
        self.now(space, self.fitted._replace(documents=(*self.fitted.documents, document)))

    def is_free(self, documents, naive):
        """Tell whether new documents keep clear of the names that there are."""
        numbered = any(type(each.name) is int for each in (*naive.documents, *documents))
        unnamed = any(each.name is None for each in (*naive.documents, *documents))
        taken = {each.name for each in documents} & set(naive.names)
        return not (numbered and unnamed) and (self.name_kind == "repeats" or not taken)


@pytest.mark.filterwarnings("ignore:.*is not among the words")
@pytest.mark.parametrize(("number", "names"), list(enumerate([None, *COLUMNS])))
def test_every_chain_of_calls_agrees_with_the_texts(number, names):
    @seed(number)
    def session():
        return Session(names, label_kind=list(COLUMNS)[(number + 2) % len(COLUMNS)])

    quick = settings(
        max_examples=5, stateful_step_count=10, suppress_health_check=list(HealthCheck)
    )
    run_state_machine_as_test(session, settings=quick)
