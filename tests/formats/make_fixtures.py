"""Store one object of each kind, and record what this release answers about each.

Run it once for a release: ``python -m tests.formats.make_fixtures tests/formats/release_N``.
A question is an expression in ``it``, and stands beside its answer in ``answers.json``.
"""

import dataclasses
import json
import pickle
import sys
import warnings
from collections.abc import Mapping
from contextlib import suppress
from datetime import date, timedelta
from operator import itemgetter
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse

import firth
from firth import Corpus, DocumentSpace, Tokenizer, WordSpace
from tests.formats import models

TEXTS = [
    "The fool and his wit went to New York",
    "",
    "It was _very_ odd: the king's battles, the café in Łódź, a ﬁsh",
    "A battle of wit and a fool in New York, the king of fools",
    "the Bank of England rose and the king loved the Bank of England",
]
NAMES = ["comedy", "blank", "history", "duel", "news"]
HARD = "It was _very_ odd, __init__ in New York: Łódź ﬁsh, İstanbul Straße, king’s co\xadop 北京 ２"
LABELS = {"genre": ["a", "b", "a", None, "b"], "year": [1599, 1600, 1599, 1601, 2**63 + 1]}
DAYS = [date(1599, 1, day) for day in (1, 2, 3, 4, 5)]
STOPS = ["the", "of", "and", "a"]
FUNCTIONS = {"stemmer": itemgetter(slice(4)), "split": str.split}
ROWS = np.array([[1, 0, 2, 0], [0, 3, 0, 0], [1, 1, 1, 0], [0, 0, 0, 0], [4, 0, 1, 2.5]])


def read(cls=Corpus, names=NAMES, tokens=None, **options):
    return cls.from_texts(TEXTS, names=names, tokenizer=Tokenizer(**tokens or {}), **options)


def rich():
    tokens = {"stopwords": STOPS, "stemmer": "english", "strip_accents": True}
    corpus = read(tokens=tokens, labels=LABELS, keep_text=True)
    return corpus.merge_phrases(["New York"]).merge_phrases(["Bank of England"])


def listed():
    return Corpus.from_tokens([text.lower().split() for text in TEXTS])


def events():
    log = {"user": [7, 7, 7, 8, 8], "item": [10, 20, 10, 20, 30], "day": np.array(DAYS, "M8[s]")}
    return Corpus.from_events(pd.DataFrame(log), document="user", item="item", time="day")


def words(corpus=None, **options):
    return WordSpace.fit(corpus or read(), window=2, min_count=1, **options)


def noted(model):
    model.note = "mine"
    return model


def wide(index):
    cells = [1.0, 2, 3], ([0, 0, 1], [5, 2**22, 2**22])
    return index(sparse.csr_array(cells, (3, 2**23)))


def caught(call):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        try:
            call()
        except Exception as error:
            return error


def estimator(name, **options):
    cls, counts = getattr(firth.sklearn, name), abs(ROWS)
    return cls(**options).fit(TEXTS if name.endswith("Vectorizer") else counts)


def definitions(module):
    return {name: getattr(module, name) for name in module.__all__}


CORPORA = {
    "plain": lambda: read(names=None),
    "nothing": lambda: Corpus.from_texts([]),
    "stopped": lambda: read(tokens={"stopwords": STOPS, "joiners": "'", "strip_accents": True}),
    "gaps": lambda: read(tokens={"stopwords": STOPS}, keep_positions=True),
    "pruned": lambda: read().prune(min_count=2),
    "pruned_gaps": lambda: read().prune(min_count=2, keep_positions=True),
    "given_words": lambda: read(vocabulary=["king", "fool", "unused"]),
    "rich": rich,
    "selected": lambda: rich().select(["news", "comedy"]),
    "pruned_selected": lambda: read().prune(min_count=2).select([0, 1]),
    "grouped": lambda: rich().group("genre"),
    "gaps_phrases": lambda: read(
        tokens={"stopwords": STOPS}, keep_positions=True, keep_text=True
    ).merge_phrases(["New York"]),
    "sentences": lambda: read(unit="sentence", keep_text=True),
    "bigrams": lambda: read(tokens={"ngrams": (1, 2), "stopwords": STOPS}),
    "bigrams_gaps": lambda: read(
        tokens={"ngrams": (2, 2), "stopwords": STOPS}, keep_positions=True
    ),
    "letters": lambda: read(tokens={"analyzer": "char", "ngrams": (3, 3)}),
    "pattern": lambda: read(tokens={"pattern": r"[^\s,:]+", "lowercase": False}),
    "own_stemmer": lambda: read(tokens={"stemmer": FUNCTIONS["stemmer"]}),
    "own_split": lambda: read(tokens={"split": FUNCTIONS["split"]}),
    "lists": listed,
    "lists_phrases": lambda: listed().merge_phrases([("new", "york")]),
    "odd_names": lambda: read(names=[("a", 1), 2.5, None, 7, ("a", 1)]),
    "date_names": lambda: read(names=DAYS),
    "date_labels": lambda: read(labels={"day": DAYS}),
    "events": events,
    "subclass": lambda: read(models.MyCorpus),
}
DOCUMENTS = {
    "plain": lambda: DocumentSpace.fit(read(names=None)),
    "rich": lambda: DocumentSpace.fit(rich()),
    "bm25": lambda: DocumentSpace.fit(CORPORA["stopped"](), weighting="bm25", k1=1.2, b=0.5),
    "count": lambda: DocumentSpace.fit(read(), weighting="count"),
    "zero_idf": lambda: DocumentSpace.from_counts(
        [[1, 2, 0], [3, 0, 1.5]], ["a", "b"], ["the", "fool", "king"], tf="log10", idf="log10"
    ),
    "given_idf": lambda: DocumentSpace.fit(read(vocabulary=["king", "fool"]), idf=[1.0, 3.0]),
    "vectors": lambda: DocumentSpace(ROWS, ["fool", "king", "wit", "new"], range(10, 15)),
    "latent": lambda: DocumentSpace.fit(rich()).reduce(2),
    "added": lambda: DocumentSpace.fit(read()).add(["a queen"]).select(["comedy", "history", 5]),
    "date_names": lambda: DocumentSpace.fit(read(names=DAYS)),
    "subclass": lambda: noted(models.MyDocuments.fit(read())),
} | {
    name: lambda name=name: DocumentSpace.fit(CORPORA[name]())
    for name in (
        "pruned",
        "gaps_phrases",
        "bigrams_gaps",
        "letters",
        "own_stemmer",
        "lists_phrases",
    )
}
WORDS = {
    "plain": words,
    "rich": lambda: words(rich(), weighting="count"),
    "lists_phrases": lambda: words(CORPORA["lists_phrases"]()),
    "events": lambda: WordSpace.fit(events(), window=timedelta(1), min_count=1),
    "positional": lambda: words(positional=True),
    "dense": lambda: words().reduce(3),
    "subwords": lambda: words().reduce(3, subwords=True),
    "table": lambda: WordSpace.from_counts([[3, 1], [1, 4]], ["fool", "king"], [("a", 1), 2.5]),
    "terms": lambda: DocumentSpace.fit(read(names=None)).terms(),
    "subclass": lambda: models.MyWords("mine"),
}
TOKENIZERS = {
    "plain": Tokenizer,
    "english": lambda: Tokenizer(stopwords="english", stemmer="english"),
    "german": lambda: Tokenizer(stopwords="german", stemmer="german", strip_accents=True),
    "subclass": lambda: models.MyTokenizer(joiners="'-"),
} | {
    name: lambda name=name: CORPORA[name]().tokenizer
    for name in ("rich", "stopped", "bigrams", "letters", "pattern", "own_stemmer", "own_split")
}
VOCABULARIES = {
    "given": lambda: firth.Vocabulary(["fool", "wit"]),
    "counted": lambda: read(tokens={"ngrams": (2, 2)}).vocabulary,
    "subclass": lambda: noted(models.MyVocabulary(["fool", "wit"], counts=[2, 1])),
}
INDEXES = {
    "dense": lambda: firth.CosineIndex(ROWS - 1),
    "sparse": lambda: firth.CosineIndex(sparse.csr_array(ROWS.astype(np.float32))),
    "huge": lambda: firth.CosineIndex(ROWS * 4e307),
    "wide": lambda: wide(firth.CosineIndex),
    "dot": lambda: firth.Index(ROWS.astype(np.float32), metric="dot"),
    "sparse_dot": lambda: firth.Index(sparse.csr_array(-ROWS), metric="dot"),
    "jaccard": lambda: firth.Index(sparse.csr_array(ROWS), metric="jaccard", shrink=1),
    "dense_jaccard": lambda: firth.Index(ROWS, metric="jaccard"),
    "shrunk": lambda: firth.Index(ROWS, shrink=2.5),
    "subclass": lambda: models.MyIndex("mine"),
}
RESULTS = {
    "search": lambda: DOCUMENTS["bm25"]().search("fool"),
    "no_hits": lambda: DOCUMENTS["bm25"]().search("zebra"),
    "duplicates": lambda: DOCUMENTS["bm25"]().duplicates(0.1),
    "neighbors": lambda: DOCUMENTS["bm25"]().neighbors(2),
    "topk": lambda: firth.cosine_topk(ROWS, k=2),
    "table": lambda: words().table(["fool", "king"], ["the", "wit"]),
    "concordance": lambda: read().concordance("fool", 2),
    "frequencies": lambda: read().frequencies(3),
    "collocations": lambda: firth.collocations(read(), min_count=2),
    "collocates": lambda: firth.collocates(read(), "king", min_count=1, k=3),
    "keyness": lambda: firth.keyness(read().select([0]), read(), min_count=1, k=3),
    "steps": lambda: firth.tfidf_steps(DOCUMENTS["plain"](), [0], ["fool"]),
    "pair_score": lambda: firth.PairScore(0.5, 1.0, 3, 3),
    "analogy_score": lambda: firth.AnalogyScore(0.5, 1.0, 2, 2, {"s": 0.5}),
    "rows": lambda: firth.Rows([0, 2]),
    "changes": lambda: firth.changes(read(), read(), min_count=2, permutations=3, k=2),
    "labels": lambda: rich().labels,
}
ERRORS = {
    "value": lambda: caught(lambda: read().prune(min_count=-1)),
    "type": lambda: caught(lambda: Tokenizer(joiners=1)),
    "name": lambda: caught(lambda: read().vocabulary["zebra"]),
    "range": lambda: caught(lambda: read().bag_of_words(9)),
    "warning": lambda: caught(lambda: Tokenizer(stopwords=["don't"])),
    "package": lambda: firth.MissingPackageError("it needs pandas", "pandas"),
}
ESTIMATORS = {
    "count": lambda: estimator("CountVectorizer", ngram_range=(1, 2), min_df=2),
    "tfidf": lambda: estimator("TfidfVectorizer", sublinear_tf=True, min_df=2),
    "hashing": lambda: estimator("HashingVectorizer", n_features=8),
    "ppmi": lambda: estimator("PpmiTransformer", alpha=0.75),
    "bm25": lambda: estimator("Bm25Transformer", k1=1.2),
}
DEFINITIONS = {
    "firth": lambda: definitions(firth) | {"compile": firth.compile},
    "extras": lambda: [definitions(getattr(firth, name)) for name in ("dask", "plot", "sklearn")],
}

ANY = ["type(it).__name__", "it.note", "it._secret"]
MODEL = [*ANY, "it.vocabulary.words", "it.vocabulary.counts", "it.tokenizer(HARD)", "len(it)"]
ASKED = ["New York fools", "_very_", "Łódź ﬁsh", "the king of fools", "Bank of England", "Café"]
KINDS = {
    "corpus": (CORPORA, [
        *MODEL, "it.tokens", "it.offsets", "list(it.names)", "it.labels", "it.text(0)",
        *(f"it.concordance({text!r}, 2)" for text in ["fool", "New York", *ASKED[1:]]),
        "firth.collocations(it, min_count=1, k=4)",
        "firth.collocates(it, 'king', window=2, min_count=1, k=4)",
        "it.cooccurrence(2).sum(axis=1)",
        "it.cooccurrence(np.timedelta64(1, 'D'))",
        "it.frequencies(2)",
        "firth.Corpus.concat([it, it]).vocabulary.counts",
        "firth.WordSpace.fit(it, window=2, min_count=1).associates('king', 3)",
        "firth.DocumentSpace.fit(it).match([HARD, *TEXTS], k=1).scores",
    ]),
    "documents": (DOCUMENTS, [
        *MODEL, "list(it.names)", "it.labels", "it.weighting", "it.vectors.sum(axis=1)",
        *(f"it.search({text!r})" for text in ASKED),
        "it.match([HARD, *TEXTS], k=1).scores",
        "it.transform(TEXTS).sum(axis=1)",
        "it.most_similar(it.names[0])",
        "it.keywords(it.names[0], 3)",
        "it.neighbors(1, metric='jaccard').scores",
        "it.add([HARD], ['new']).search('_very_ Łódź ﬁsh fool')",
        "it.add([HARD], ['new']).vocabulary.words[len(it.vocabulary) :]",
        "it.select(list(it.names[:2])).search('fool')",
    ]),
    "words": (WORDS, [
        *MODEL, "it.weighting", "it.contexts and list(it.contexts)", "it.vectors.sum(axis=1)",
        *(f"it.most_similar({word!r}, 3)" for word in ("Fool", "New York", "_very_", "ﬁsh")),
        "it.associates('king', 3)",
        "it.most_similar(10)",
        "it.similarity('kingly', 'fool')",
        "it.embed([HARD, 'new york fool']).sum(axis=1)",
        "it.reduce(2).similarity('king', 'fool')",
    ]),
    "tokenizer": (TOKENIZERS, [*ANY, "it(HARD)", "it(TEXTS[4])", "len(it.stopwords)", "it.ngrams"]),
    "vocabulary": (VOCABULARIES, [*ANY, "it.words", "it.counts", "it.document_counts"]),
    "index": (INDEXES, [
        *ANY, "repr(it)", "it.search([3, 1], k=2)", "it.search(ROWS - 0.5, k=3)",
        "it.search(sparse.csr_array(ROWS), k=3)",
        "it.search(sparse.csr_array(([1.0, 2], ([0, 0], [5, 2**22])), (1, 2**23)), k=3)",
    ]),
    "result": (RESULTS, [*ANY, "it", "it.to_pandas().columns.tolist()", "it.pairs()"]),
    "error": (ERRORS, [*ANY, "str(it)", "it.name"]),
    "estimator": (ESTIMATORS, [
        *ANY, "it.transform(TEXTS)", "it.transform(ROWS)", "it.get_params()['threads']",
    ]),
    "definitions": (DEFINITIONS, ["it"]),
}  # fmt: skip


def answer(question, it):
    """Return the value of an expression, as JSON would give it back."""
    known = {"firth": firth, "sparse": sparse, "HARD": HARD, "TEXTS": TEXTS, "ROWS": ROWS}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)
        return plain(eval(question, known | {"it": it}))


def plain(value):
    if sparse.issparse(value):
        value = value.toarray()
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        value = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if isinstance(value, Mapping):
        return {str(key): plain(part) for key, part in value.items()}
    if isinstance(value, list | tuple | range):
        return [plain(part) for part in value]
    if isinstance(value, float):
        return float(f"{value:.6g}")
    if callable(value):
        return value.__name__
    return value if isinstance(value, str | int | None) else repr(value)


def opened(path, **options):
    """Open a fixture. One whose name says so gets the function that it was made with."""
    if path.suffix == ".pickle":
        return pickle.loads(path.read_bytes())
    own = {name: function for name, function in FUNCTIONS.items() if f"own_{name}" in path.name}
    return firth.load(path, **own, **options)


def answers_of(it, questions):
    found = {}
    for question in questions:
        with suppress(Exception):  # not every question suits every object of a kind
            found[question] = answer(question, it)
    return found


def store(folder, name, it, questions):
    """Store an object that has been used, and return the answers of each file."""
    answers_of(it, questions)
    paths = [folder / f"{name}.pickle"]
    paths[0].write_bytes(pickle.dumps(it))
    if hasattr(it, "save") and "subclass" not in name:
        with suppress(TypeError):  # a file cannot hold every name
            it.save(folder / f"{name}.npz")
            paths.append(folder / f"{name}.npz")
    return {path.name: answers_of(opened(path), questions) for path in paths}


def write_answers(folder, answers):
    """Write a line for each object. A saved file lists only where it differs from the pickle."""
    for name in filter(lambda name: name.endswith(".npz"), list(answers)):
        pickled = answers[name.replace(".npz", ".pickle")]
        answers[name] = "as the pickle" if answers[name] == pickled else answers[name]
    lines = (f'"{name}": {json.dumps(each, ensure_ascii=False)}' for name, each in answers.items())
    (folder / "answers.json").write_text("{\n" + ",\n".join(lines) + "\n}\n", "utf-8")


def main(folder):
    folder.mkdir()  # fixtures are never rewritten
    answers = {}
    for kind, (makers, questions) in KINDS.items():
        for name, make in makers.items():
            answers |= store(folder, f"{kind}_{name}", make(), questions)
    write_answers(folder, answers)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
