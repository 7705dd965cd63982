"""Turn sparse word vectors into dense ones by SVD."""

from typing import Any, Literal, NamedTuple

import numpy as np
from scipy import sparse

from firth.arrays import Array
from firth.engine.core import checks
from firth.engine.core.threads import Progress
from firth.engine.count.subsampling import as_if_subsampled
from firth.engine.svd.projection import project, to_unit, whiten
from firth.engine.weight.weighting import normalize
from firth.errors import Argument, InvalidValueError
from firth.spaces.factoring import factor
from firth.spaces.words.counting import usual_limit
from firth.spaces.words.settings import WordSettings

# docs/quality.md measures these.
_CONTEXT_WEIGHT = 0.25
_SINGULAR_POWER = 0.5
_DIMENSIONS_PER_CAP = 30
_WHITENING = 0.9
_COUNT_POWER = 0.75
_RARE = 300  # occurrences; such a word gets as much from its contexts as from the SVD
_RELIABLE = 20  # occurrences; a rarer context weighs less, in proportion
_FEWEST_WORDS_TO_WHITEN = 10  # for each dimension
_WORDS_THAT_CHOOSE = 25  # for each dimension of a positional space


class Reduction(NamedTuple):
    """The checked options of `WordSpace.reduce`. A ``power`` of ``None`` stands for ``"auto"``."""

    dim: int
    power: float | None
    context_weight: float
    seed: int
    threads: int
    progress: Progress | None

    def factor(self, table: Any) -> tuple[Array, Array, Array]:
        """Return U, S and V, with a row of V for each column."""
        return factor(table, self.dim, self.seed, self.threads, self.progress)

    def scales(self, values: Array) -> Array:
        """Return how much each dimension weighs."""
        if self.power is None and (rank := np.count_nonzero(values)):
            values = np.minimum(values, values[rank // _DIMENSIONS_PER_CAP])
        power = _SINGULAR_POWER if self.power is None else self.power
        return np.where(values > 0, values**power, 0)


def singular_power_of(power: float | Literal["auto"]) -> float | None:
    """Check a ``singular_power`` argument."""
    return None if power == "auto" else checks.real_number("singular_power", power, minimum=0)


def context_weight(add_contexts: float | Literal["auto"], possible: bool, smoothed: bool) -> float:
    """Check an ``add_contexts`` argument, which is ``possible`` if the contexts are the words."""
    if add_contexts == "auto":
        return _CONTEXT_WEIGHT if possible and not smoothed else 0.0
    number = float(add_contexts) if isinstance(add_contexts, bool | np.bool) else add_contexts
    weight = checks.real_number("add_contexts", number, minimum=0)
    if weight and not possible:
        raise InvalidValueError(
            Argument("add_contexts"), " needs the contexts to be the words, in the same order"
        )
    return weight


def reduced(table: Any, counts: Array, settings: WordSettings, options: Reduction) -> Array:
    """Return dense vectors, as `WordSpace.reduce` describes them, of words with these counts."""
    is_free = options.power is None and sparse.issparse(table) and table.nnz > 0
    if is_free and settings.positional:
        return _by_common_words(table, counts, options)
    if is_free and settings.subsample == "auto" and settings.alpha is not None:
        return _subsampled_and_smoothed(table, counts, settings.alpha, options)
    return _combined(*options.factor(table), options)


def _combined(u: Array, values: Array, v: Array, options: Reduction) -> Array:
    """Overwrite ``u`` with ``(U + weight * V) * S**power``, but for its rows of zeros."""
    if options.context_weight:
        np.add(u, options.context_weight * v, out=u, where=u.any(axis=1, keepdims=True))
    u *= options.scales(values)
    return u


def _subsampled_and_smoothed(
    ppmi: sparse.csr_array, counts: Array, alpha: float, options: Reduction
) -> Array:
    """Factor PPMI with its contexts reweighed, and add to each word the sum of its contexts.

    Frequent contexts say little. A rare one has a high PMI with all that it happened to meet.
    """
    threads, weights = options.threads, np.minimum(1, counts / _RELIABLE)
    u, values, v = options.factor(
        as_if_subsampled(ppmi, counts, usual_limit(counts), alpha, weights, threads)
    )
    vectors = to_unit(_combined(u, values, v, options))
    if strength := _whitening_strength(vectors):
        v *= options.scales(values)
        sums = to_unit(_whitened(project(ppmi, to_unit(v), threads), _WHITENING, 1.0, threads))
        sums *= (strength * np.sqrt(_RARE / np.maximum(counts, 1))).astype(sums.dtype)[:, None]
        vectors += sums
    return vectors


def _by_common_words(table: Any, counts: Array, options: Reduction) -> Array:
    """Let the commonest words choose the dimensions, and make these vary alike among them.

    Among positional contexts, rare words in boilerplate would otherwise take most of them.
    """
    common = np.argsort(-counts, kind="stable")[: _WORDS_THAT_CHOOSE * options.dim]
    _, values, v = options.factor(normalize(table[common], threads=options.threads))
    vectors = project(table, v, options.threads)
    strength = _whitening_strength(vectors)
    vectors *= np.power(values, -(1 + strength) / 2, out=np.zeros_like(values), where=values > 0)
    if strength:
        _whitened(vectors, strength, counts**_COUNT_POWER, options.threads)
    return vectors


def _whitened(vectors: Array, power: float, weights: Array | float, threads: int) -> Array:
    """Whiten the rows' directions in place. Centring must give none to a row of zeros."""
    if (reached := vectors.any(axis=1)).any():
        whiten(to_unit(vectors), power, threads, np.where(reached, weights, 0))
        vectors[~reached] = 0
    return vectors


def _whitening_strength(vectors: Array) -> float:
    """Return nearly 1, but 0 for so few words that whitening would make them all orthogonal."""
    return float(max(0, 1 - _FEWEST_WORDS_TO_WHITEN * vectors.shape[1] / len(vectors)))
