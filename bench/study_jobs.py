"""Studying a corpus that is in memory, and growing an index."""

from collections import Counter
from functools import lru_cache
from itertools import chain, pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pytest
from gensim.models.phrases import FrozenPhrases, Phrases
from numpy.testing import assert_allclose
from scipy.special import xlogy

import firth
from bench.contests import Contest, Job, group

WINDOW = 5
MIN_COUNT = 5


def node(inputs):
    """The word to look for: "love", or in generated text, one that is about as common."""
    words = inputs.corpus.vocabulary.words
    return "love" if "love" in words else words[min(500, len(words) - 1)]


def our_concordance(keep_text, stopwords=()):
    def contestant(inputs, threads):
        options = {"keep_text": keep_text, "tokenizer": firth.Tokenizer(stopwords=stopwords)}
        corpus, word = firth.Corpus.from_texts(inputs.texts, **options), node(inputs)
        return lambda: corpus.concordance(word, WINDOW, threads=threads)

    return contestant


def places(documents, word):
    """Yield each occurrence. ``count`` and ``index`` scan a list at the speed of C."""
    for row, words in enumerate(documents):
        at = -1
        for _ in range(words.count(word)):
            yield row, words, (at := words.index(word, at + 1))


def list_concordance(inputs, threads):
    documents, word = inputs.token_lists, node(inputs)
    return lambda: [
        (
            row,
            " ".join(words[max(at - WINDOW, 0) : at]),
            word,
            " ".join(words[at + 1 : at + 1 + WINDOW]),
        )
        for row, words, at in places(documents, word)
    ]


def same_lines(inputs, ours, theirs):
    split = firth.Tokenizer()
    assert [(row, *(" ".join(split(part)) for part in parts)) for row, *parts in ours] == theirs


def our_collocates(inputs, threads):
    corpus, word = inputs.corpus, node(inputs)
    return lambda: firth.collocates(corpus, word, window=WINDOW, threads=threads)


def counter_collocates(inputs, threads):
    documents, word = inputs.token_lists, node(inputs)
    everywhere = Counter(chain.from_iterable(documents))  # a corpus has its counts too

    def call():
        near = Counter()
        for _, words, at in places(documents, word):
            near.update(words[max(at - WINDOW, 0) : at] + words[at + 1 : at + 1 + WINDOW])
        dice = {
            w: 2 * n / (everywhere[w] + everywhere[word]) for w, n in near.items() if n >= MIN_COUNT
        }
        return [
            (w, near[w], 14 + np.log2(min(dice[w], 1))) for w in sorted(dice, key=dice.get)[::-1]
        ]

    return call


def same_collocates(inputs, ours, theirs):
    same_rows([(word, count, score) for word, count, _, score in ours], theirs)


def same_rows(ours, theirs):
    ours, theirs = sorted(ours), sorted(theirs)
    assert [row[0] for row in ours] == [row[0] for row in theirs]
    assert_allclose([row[1:] for row in ours], [row[1:] for row in theirs], atol=1e-6)


def our_keyness(inputs, threads):
    corpus = inputs.corpus
    first = np.arange(len(corpus)) < len(corpus) // 2
    return lambda: firth.keyness(corpus.select(first), corpus.select(~first), threads=threads)


def counter_keyness(inputs, threads):
    """All the tables are scored at once, which is far quicker than a test for each word."""
    documents = inputs.token_lists
    halves = documents[: len(documents) // 2], documents[len(documents) // 2 :]

    def call():
        first, second = (Counter(chain.from_iterable(half)) for half in halves)
        words = [word for word, count in (first + second).items() if count >= MIN_COUNT]
        seen = np.array([[side[word] for word in words] for side in (first, second)])
        sizes = np.array([[first.total()], [second.total()]])
        table = np.array([seen, sizes - seen])
        expected = table.sum(axis=1, keepdims=True) * (sizes / sizes.sum())
        signs = np.sign(seen[0] - expected[0, 0])
        scores = 2 * xlogy(table, table / expected).sum(axis=(0, 1)) * signs
        ratios = np.subtract(*np.log2(np.maximum(seen, 0.5) / sizes))
        rows = list(zip(words, *seen.tolist(), scores.tolist(), ratios.tolist(), strict=True))
        return [rows[at] for at in np.argsort(-scores).tolist()]

    return call


def long_documents(inputs):
    """A tenth of the text as 233 documents: the size of the State of the Union addresses."""
    corpus = inputs.tenth.corpus
    return corpus.group(np.arange(len(corpus)) * 233 // len(corpus))


def our_changes(corpus, threads):
    first = np.arange(len(corpus)) < len(corpus) // 2
    return lambda: firth.changes(corpus.select(first), corpus.select(~first), threads=threads)


def refitting_halves(corpus, threads):
    """The cosines of the real split, and of forty others."""
    first, words = np.arange(len(corpus)) < len(corpus) // 2, corpus.prune(min_count=20).vocabulary
    options = {"window": 2, "decay": "flat", "vocabulary": words, "threads": threads}
    masks = [first, *map(np.random.default_rng(0).permutation, [first] * 40)]

    def cosines(mask):
        halves = (firth.WordSpace.fit(corpus.select(m), **options).vectors for m in (mask, ~mask))
        return dict(zip(words, firth.cosine(*halves, paired=True, threads=threads), strict=True))

    return lambda: list(map(cosines, masks))


def same_similarities(corpus, ours, theirs):
    expected = [theirs[0][row.word] for row in ours]
    assert_allclose([row.similarity for row in ours], expected, atol=1e-4)


@lru_cache(maxsize=1)
def phrases_of(inputs):
    return firth.collocations(inputs.corpus, measure="npmi", k=inputs.scaled(20_000))


def our_merging(inputs, threads):
    corpus, pairs = inputs.corpus, phrases_of(inputs)
    return lambda: corpus.merge_phrases(pairs, threads=threads)


def gensim_merging(inputs, threads):
    frozen, documents = FrozenPhrases(Phrases(threshold=1)), inputs.token_lists
    frozen.phrasegrams = {f"{first}_{second}": 2.0 for first, second, *_ in phrases_of(inputs)}
    return lambda: [frozen[words] for words in documents]


def same_tokens(inputs, ours, theirs):
    """gensim joins a pair before it looks it up, so it also merges "a_b", "c" for "a", "b_c"."""
    words = np.array(ours.vocabulary.words, object)[ours.tokens]
    for (start, stop), merged, plain in zip(
        pairwise(ours.offsets), theirs, inputs.token_lists, strict=True
    ):
        assert words[start:stop].tolist() == merged or "_" in "".join(plain)


def reading(keep_text):
    def contestant(texts, threads):
        return lambda: firth.Corpus.from_texts(texts, keep_text=keep_text, threads=threads)

    return contestant


def same_corpus(texts, ours, theirs):
    assert np.array_equal(ours.tokens, theirs.tokens)
    assert list(map(ours.text, range(len(ours)))) == texts


def text_limit(texts, corpus):
    """The text, the tokens twice, and the tables of words, which grow fourfold at a time."""
    words = 300 * len(corpus.vocabulary)
    return sum(len(text.encode()) for text in texts) + 8 * len(corpus.tokens) + words


def old_and_new(texts):
    """Take the new texts from all over, since the last of a dump may be unusually short."""
    return [text for row, text in enumerate(texts) if row % 100], texts[::100]


def our_adding(texts, threads):
    old, new = old_and_new(texts)
    documents = firth.DocumentSpace.fit(firth.Corpus.from_texts(old))
    return lambda: documents.add(new, threads=threads)


def fitting_afresh(texts, threads):
    texts = list(chain(*old_and_new(texts)))
    return lambda: firth.DocumentSpace.fit(
        firth.Corpus.from_texts(texts, threads=threads), threads=threads
    )


def same_space(texts, ours, theirs):
    columns = [ours.vocabulary[term] for term in theirs.vocabulary]
    assert len(columns) == len(ours.vocabulary)
    assert (ours.vectors[:, columns] != theirs.vectors).nnz == 0


def equal(inputs, ours, theirs):
    assert ours == theirs


def reading_shingles(texts, threads):
    tokenizer = firth.Tokenizer(ngrams=(8, 8))
    return lambda: firth.Corpus.from_texts(texts, tokenizer=tokenizer, threads=threads)


def asking_shingles(texts, threads):
    """The first query, which builds the table of n-grams and the postings."""
    documents = firth.DocumentSpace.fit(reading_shingles(texts, threads)(), threads=threads)
    return lambda: documents.search(max(texts[:50], key=len), k=1)[0].score


def saving_shingles(texts, threads):
    documents = firth.DocumentSpace.fit(reading_shingles(texts, threads)(), threads=threads)

    def call():
        with TemporaryDirectory() as folder:
            documents.save(path := Path(folder, "index.npz"))
            return len(firth.load(path, mmap=True, threads=threads).vocabulary)

    return call


def a_million_names(inputs):
    size = inputs.scaled(1_000_000)
    ids = np.zeros(size, np.int32), np.arange(size + 1), ["word"]
    return ids, [f"document-{row}" for row in range(size)]


def misspelling(data, threads):
    corpus = firth.Corpus(*data[0], names=data[1])

    def call():
        with pytest.raises(KeyError) as raised:
            corpus.select(["documnt-123"])
        return str(raised.value)

    return call


def listing_names(data, threads):
    return lambda: {name: row for row, name in enumerate(data[1])}


def offers_the_name(data, message, _):
    assert "did you mean 'document-123'" in message


READING = {"firth, reading them": reading_shingles}
ASKING = Contest(
    asking_shingles, READING, lambda _, score, __: assert_allclose(score, 1, 1e-5), overwrites=True
)
SAVING = Contest(saving_shingles, READING, lambda _, n, read: equal(_, n, len(read.vocabulary)))
STOPPED = Contest(
    our_concordance(True, "english"), {"firth, no list": our_concordance(True)}, equal
)
UNKNOWN = Contest(misspelling, {"a dictionary": listing_names}, offers_the_name, overwrites=True)


LISTS = {"Python lists": list_concordance}
COLLOCATES = Contest(our_collocates, {"Counter": counter_collocates}, same_collocates)
KEYNESS = Contest(
    our_keyness, {"Counter and SciPy": counter_keyness}, lambda _, *both: same_rows(*both)
)
CHANGES = Contest(our_changes, {"firth, fresh fits": refitting_halves}, same_similarities)
MERGING = Contest(our_merging, {"gensim": gensim_merging}, same_tokens)
KEEPING = Contest(reading(True), {"firth, without": reading(False)}, same_corpus, text_limit)
ADDING = Contest(our_adding, {"firth, a fresh fit": fitting_afresh}, same_space)

# fmt: off
JOBS = group(
    "Studying a corpus",
    Job("study_lines", "concordance of a word", Contest(our_concordance(False), LISTS, same_lines)),
    Job("study_text", "concordance, as written", Contest(our_concordance(True), LISTS, same_lines)),
    Job("study_stopped", "concordance, as written, with a stop list", STOPPED),
    Job("study_collocates", "collocates of one word", COLLOCATES),
    Job("study_keyness", "keyness between two halves", KEYNESS),
    Job("study_changes", "changes, with forty deals", CHANGES, long_documents),
    Job("study_phrases", "merging 20,000 phrases", MERGING),
    Job("study_keep", "reading with keep_text", KEEPING, lambda i: i.texts),
    Job("study_add", "adding 1% to an index", ADDING, lambda i: i.texts),
    Job("shingles_query", "first query of an index of word 8-grams", ASKING, lambda i: i.texts),
    Job("shingles_save", "saving and opening that index", SAVING, lambda i: i.texts),
    Job("unknown_name", "a misspelled name among a million", UNKNOWN, a_million_names),
)
# fmt: on
