"""Reading text: each analyzer against scikit-learn's, and each source against a list."""

import tempfile
from functools import partial
from pathlib import Path

import bm25s
import numpy as np
import pyarrow as pa
import Stemmer
from sklearn.feature_extraction import text

import firth
import firth.sklearn
from bench.answers import TOLERANCE
from bench.contests import Contest, Job, group
from bench.inputs import WORD


def vectorizing(kind="TfidfVectorizer", **options):
    """Return the contest of one of scikit-learn's classes with its namesake."""

    def contestant(module, texts, **more):
        vectorizer = getattr(module, kind)(**options, **more)
        return lambda: (vectorizer.fit_transform(texts), getattr(vectorizer, "vocabulary_", None))

    return Contest(
        lambda texts, threads: contestant(firth.sklearn, texts, threads=threads),
        {"scikit-learn": lambda texts, threads: contestant(text, texts)},
        same_features,
    )


def same_features(texts, ours, theirs):
    assert ours[1] == theirs[1]
    assert abs(ours[0] - theirs[0]).max() < TOLERANCE


def our_stems(texts, threads):
    tokenizer = firth.Tokenizer(stopwords="english", stemmer="english")
    options = {"keep_positions": False, "threads": threads}  # bm25s leaves no gaps either
    return partial(firth.Corpus.from_texts, texts, tokenizer=tokenizer, **options)


def bm25s_stems(texts, threads):
    stopwords = list(firth.Tokenizer(stopwords="english").stopwords)
    options = {"stopwords": stopwords, "show_progress": False}
    stemmer = Stemmer.Stemmer("english", 0)  # its cache only slows it on distinct words
    return partial(bm25s.tokenize, texts, token_pattern=WORD, stemmer=stemmer, **options)


def same_stems(texts, ours, theirs):
    ids = np.zeros(len(theirs.vocab), np.int32)
    ids[list(theirs.vocab.values())] = [ours.vocabulary[stem] for stem in theirs.vocab]
    assert np.array_equal(ours.tokens, ids[np.concatenate(theirs.ids).astype(int)])
    assert np.diff(ours.offsets).tolist() == list(map(len, theirs.ids))


def from_list(texts, threads, unit=None):
    return partial(firth.Corpus.from_texts, texts, unit=unit, threads=threads)


def from_arrow(texts, threads):
    return from_list(pa.array(texts, pa.large_string()), threads)


def from_file(texts, threads, unit="line"):
    folder = tempfile.TemporaryDirectory()  # which lasts as long as the call does
    Path(folder.name, "lines.txt").write_text("\n".join(texts), "utf-8")
    return lambda: firth.Corpus.from_files(folder.name, unit=unit, threads=threads)


def same_corpus(texts, ours, theirs):
    assert ours.vocabulary == theirs.vocabulary
    assert np.array_equal(ours.tokens, theirs.tokens)
    assert np.array_equal(ours.offsets, theirs.offsets)


def articles(inputs):
    return inputs.texts


def a_tenth(inputs):
    return inputs.tenth.texts


def names(inputs):
    """Two capitalised words of the text, where common words are likelier."""
    words, size = np.array(inputs.corpus.vocabulary.words, object), inputs.scaled(100_000)
    ranks = len(words) ** np.random.default_rng(3).uniform(0.4, 1, (size, 2))
    return [" ".join(pair).title() for pair in words[ranks.astype(int) - 1]]


def pattern(name, expression):
    return Job(
        name, f"`token_pattern`, `{expression}`", vectorizing(token_pattern=expression), articles
    )


CHAR, CHAR_WB = (vectorizing(analyzer=kind, ngram_range=(3, 5)) for kind in ("char", "char_wb"))
BIGRAMS, HYPHENS = vectorizing(ngram_range=(1, 2)), vectorizing(token_pattern=r"\w+(?:['-]\w+)*")
STEMS = Contest(our_stems, {"bm25s": bm25s_stems}, same_stems)
LIST = {"firth on a list": from_list}
SENTENCES = Contest(
    partial(from_file, unit="sentence"),
    {"firth on a list": partial(from_list, unit="sentence")},
    same_corpus,
)

# fmt: off
JOBS = group(
    "Tokenizers and sources",
    Job("text_default", "`TfidfVectorizer`", vectorizing(), articles),
    Job("text_bigrams", "`ngram_range=(1, 2)`, on a tenth of the texts", BIGRAMS, a_tenth),
    Job("text_wb_names", "`char_wb`, 3 to 5, on names", CHAR_WB, names),
    Job("text_wb", "`char_wb`, 3 to 5, on a tenth of the texts", CHAR_WB, a_tenth),
    Job("text_char_names", "`char`, 3 to 5, on names", CHAR, names),
    Job("text_char", "`char`, 3 to 5, on a tenth of the texts", CHAR, a_tenth),
    pattern("text_letters", "[A-Za-z]{3,}"),
    pattern("text_spaces", r"\S+"),
    pattern("text_alphanumeric", "[a-z0-9]{2,}"),
    Job("text_pattern", "a `token_pattern` that needs `re`, on a tenth", HYPHENS, a_tenth),
    Job("text_accents", "`strip_accents`", vectorizing(strip_accents="unicode"), articles),
    Job("text_hashing", "`HashingVectorizer`", vectorizing("HashingVectorizer"), articles),
    Job("text_stems", "an English stop list and stemmer", STEMS, articles),
    Job("text_file", "a file to a corpus", Contest(from_file, LIST, same_corpus), articles),
    Job("text_sentences", "a file to sentences", SENTENCES, articles),
    Job("text_arrow", "Arrow to a corpus", Contest(from_arrow, LIST, same_corpus), articles),
)
# fmt: on
