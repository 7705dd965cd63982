"""Turn the state in an old pickle into a version 2 archive, or into a constructor's arguments.

Private classes are read into stand-ins, which only hold what they are given.
Where release 0.1 lacks a field, the default here says how it behaved.
"""

import weakref
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from scipy import sparse

import firth
from firth.arrays import Array, frozen
from firth.formats import archive, stored
from firth.pickling import State


class Attributes:
    """Stands in for a class whose pickle sets attributes."""


class Fields(tuple[Any, ...]):
    """Stands in for a named tuple."""

    def __new__(cls, *fields: object) -> Self:
        return super().__new__(cls, fields)


Categorical = Operand = Phrases = Attributes
KeptCounts = KeptText = Matrix = Rows = Fields


class DocumentLabels(dict[str, Array]):
    """Labels that were pickled on their own become the dictionary that they acted as."""

    def __setstate__(self, state: State) -> None:
        self.categoricals = state["categoricals"]
        for name, column in self.categoricals.items():
            values = np.fromiter(column.values, object, len(column.values))
            if set(map(type, column.values)) in ({int}, {float}, {bool}):
                values = np.array(column.values)
            self[name] = frozen(values[column.codes])

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (dict(self),)


class Metadata(NamedTuple):
    labels: DocumentLabels | None = None
    text: tuple[Array, Array] | None = None
    stop_gaps: bool | None = None
    closed_vocabulary: bool = False
    phrases: tuple[Any, ...] = ()


class OldWeights(NamedTuple):
    weighting: str
    idf: Array | None
    tf: str
    k1: float
    b: float
    mean_length: float
    idf_scheme: str | None = None


class OldSettings(NamedTuple):
    window: object = None
    decay: object = None
    alpha: float | None = None
    shift: float | None = None
    add_k: float | None = None
    subsample: object = None
    positional: bool = False
    subwords: bool = False
    phrases: tuple[Any, ...] = ()


TermWeights, WordSettings = OldWeights, OldSettings

# A model's tokenizer has been rebuilt before the model is, so its settings wait here, by its id.
_SETTINGS: dict[int, State] = {}
_TOKENIZER_FIELDS = "lowercase strip_accents joiners stemmer pattern analyzer ngrams"


def rebuild(blank: object, state: Any) -> tuple[object, State]:
    """Return what the state of ``blank`` stood for, and the attributes that a user had added."""
    if isinstance(blank, firth.Corpus):
        return _corpus(*state), {}
    rest = dict(state)
    if isinstance(blank, firth.Tokenizer):
        _SETTINGS[id(blank)] = _tokenizer_settings(rest)
        weakref.finalize(blank, _SETTINGS.pop, id(blank))
        return _corpus(np.zeros(0, np.int32), np.zeros(1, np.int64), [], [], blank).tokenizer, rest
    builders: dict[type, Callable[[State], object]] = {
        firth.Vocabulary: _vocabulary,
        firth.WordSpace: _word_space,
        firth.DocumentSpace: _document_space,
        firth.Index: _index,
    }
    return next(builders[kind] for kind in builders if isinstance(blank, kind))(rest), rest


def _tokenizer_settings(state: State) -> State:
    for cache in ("_stop_list", "_joins_apostrophes"):
        state.pop(cache, None)
    settings = {name: state.pop(name) for name in _TOKENIZER_FIELDS.split()}
    return settings | {
        "stopwords": sorted(state.pop("stopwords")),
        "split": state.pop("split", None),
        "samples": {},
        "phrases": _listed(state.pop("phrases", ())),
        "revision": state.pop("_revision", 1),
    }


def _vocabulary(state: State) -> firth.Vocabulary:
    return firth.Vocabulary(
        state.pop("words"), counts=state.pop("counts"), document_counts=state.pop("document_counts")
    )


def _index(state: State) -> firth.Index:
    shape, columns = state.pop("_shape"), state.pop("_columns")
    if prepared := state.pop("_rows", None):  # release 0.1 stored all that it had prepared
        state |= {"_matrix": prepared.matrix, "_dense": prepared.dense, "_metric": ("cosine", 0)}
    (indptr, indices, data), *_ = state.pop("_matrix")
    if state.pop("_dense"):
        rows = data.reshape(shape)
    else:
        indices = indices if columns is None else columns[indices]
        rows = sparse.csr_array((data, indices.astype(np.int64), indptr.astype(np.int64)), shape)
    metric, shrink = state.pop("_metric")
    return firth.Index(rows, metric=metric, shrink=shrink)


def _corpus(
    tokens: Array,
    offsets: Array,
    words: Iterable[str],
    names: Sequence[Hashable],
    tokenizer: object,
    metadata: Metadata | None = None,
) -> firth.Corpus:
    members = _shared("corpus", words, tokenizer) | _documents(names, metadata or Metadata())
    members |= {"tokens.npy": tokens, "offsets.npy": offsets}
    return stored.read(firth.Corpus, archive.StateReader(members))


def _word_space(state: State) -> firth.WordSpace:
    contexts, settings = state.pop("contexts"), state.pop("_settings", OldSettings())
    columns = "words" if contexts == state["vocabulary"].words else "contexts"
    members = _space(
        "word_space",
        state,
        weighting=state.pop("weighting"),
        columns="dimensions" if contexts is None else columns,
        settings=settings._asdict() | {"phrases": _listed(settings.phrases)},
    )
    members["contexts.json"] = _names(contexts)
    return stored.read(firth.WordSpace, archive.StateReader(members))


def _document_space(state: State) -> firth.DocumentSpace:
    weights, basis = state.pop("_weights")._asdict(), state.pop("_basis", None)
    counts, cells = state.pop("_counts", None) or (None, None)
    members = {"idf.npy": weights.pop("idf"), "basis.npy": basis, "count_data.npy": counts}
    members |= zip(("count_indices.npy", "count_indptr.npy"), cells or (), strict=False)
    members |= _documents(state.pop("names"), state.pop("_metadata", Metadata()))
    members |= _space(
        "document_space",
        state,
        columns="terms" if basis is None else "dimensions",
        term_counts=None if counts is None else "own" if cells else "shared",
        **weights,
    )
    present = {name: member for name, member in members.items() if member is not None}
    return stored.read(firth.DocumentSpace, archive.StateReader(present))


def _shared(kind: str, words: Iterable[str], tokenizer: object, **settings: object) -> State:
    settings["tokenizer"] = None if tokenizer is None else _SETTINGS[id(tokenizer)]
    manifest = {"format": "firth", "version": 2, "kind": kind, **settings}
    return {"manifest.json": manifest, "words.json": list(words)}


def _space(kind: str, state: State, **settings: object) -> State:
    vectors, words = state.pop("vectors"), state.pop("vocabulary")
    arrays = {"counts": words.counts, "document_counts": words.document_counts}
    settings |= {name: array is not None for name, array in arrays.items()}
    if sparse.issparse(vectors):
        arrays |= {"indptr": vectors.indptr}
        arrays |= {name: getattr(vectors, name)[: vectors.nnz] for name in ("indices", "data")}
    else:
        arrays |= {"vectors": vectors}
    members = _shared(kind, words, state.pop("tokenizer"), shape=list(vectors.shape), **settings)
    return members | {f"{name}.npy": array for name, array in arrays.items() if array is not None}


def _documents(names: Sequence[Hashable], metadata: Metadata) -> State:
    labels = metadata.labels.categoricals if metadata.labels else {}
    described = {"labels": list(labels), "text": metadata.text is not None}
    members: State = {
        "names.json": _names(names),
        "metadata.json": metadata._asdict() | described | {"phrases": _listed(metadata.phrases)},
    }
    members |= zip(("text.npy", "text_offsets.npy"), metadata.text or (), strict=False)
    for number, column in enumerate(labels.values()):
        used, codes = np.unique(column.codes, return_inverse=True)
        members[f"label_{number}_values.json"] = [column.values[code] for code in used.tolist()]
        members[f"label_{number}_codes.npy"] = codes.astype(column.codes.dtype)
    return members


def _names(names: Sequence[Hashable] | None) -> object:
    if isinstance(names, range):
        return {"start": names.start, "stop": names.stop, "step": names.step}
    return names


def _listed(rounds: Iterable[Any]) -> list[list[tuple[str, ...]]]:
    return [sorted(phrases.listed) for phrases in rounds]
