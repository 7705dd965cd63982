"""Turn sparse vectors into dense ones by SVD."""

from typing import Any, Literal

import numpy as np
from scipy import sparse

from firth.engine.core import checks
from firth.engine.core.threads import Progress
from firth.engine.svd.randomized import svd
from firth.errors import Argument, InvalidValueError
from firth.kernels.compiler.jit import Array

# docs/quality.md measures these.
_CONTEXT_WEIGHT = 0.25
_SINGULAR_POWER = 0.5
_DIMENSIONS_PER_CAP = 30


def context_weight(add_contexts: float | Literal["auto"], possible: bool) -> float:
    """Check an ``add_contexts`` argument, which is ``possible`` if the contexts are the words."""
    if add_contexts == "auto":
        return _CONTEXT_WEIGHT if possible else 0.0
    number = float(add_contexts) if isinstance(add_contexts, bool | np.bool) else add_contexts
    weight = checks.real_number("add_contexts", number, minimum=0)
    if weight and not possible:
        raise InvalidValueError(
            Argument("add_contexts"), " needs the contexts to be the words, in the same order"
        )
    return weight


def reduced(
    table: Any,
    dim: int,
    singular_power: float | Literal["auto"],
    weight: float,
    *,
    seed: int,
    threads: int | None,
    progress: Progress | None,
) -> Array:
    """Return ``(U + weight * V) * S**singular_power``, as `WordSpace.reduce` describes it."""
    capped = singular_power == "auto"
    number = _SINGULAR_POWER if capped else singular_power
    power = checks.real_number("singular_power", number, minimum=0)
    vectors, values, vt = svd(table, dim, seed=seed, threads=threads, progress=progress)
    if weight:
        vt *= weight
        vectors += vt.T
    if capped and (rank := np.count_nonzero(values)):
        values = np.minimum(values, values[rank // _DIMENSIONS_PER_CAP])
    vectors *= np.where(values > 0, values**power, 0)
    vectors[_blank_rows(table)] = 0  # rounding would give them a direction
    return vectors


def _blank_rows(vectors: Any) -> Any:
    return vectors.count_nonzero(axis=1) == 0 if sparse.issparse(vectors) else ~vectors.any(axis=1)
