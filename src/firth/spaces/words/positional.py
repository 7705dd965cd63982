"""Contexts that know their side, and whether they are next to the word."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from firth.arrays import Array
from firth.engine.core.memory import Resources, cells_of, spool_csr
from firth.engine.core.threads import split_at_most
from firth.engine.count.tokens import Decay, WindowLike, check_window
from firth.errors import Argument, InvalidValueError

_BLOCK = 1 << 14  # nonzeros that are joined at once under a memory limit


class Band(NamedTuple):
    """A part of a window, with what follows a word in the name of a context there."""

    window: WindowLike
    decay: Decay
    suffix: str = ""


def bands_of(window: WindowLike, decay: Decay, n_tokens: int) -> list[Band]:
    """Cut a checked window into the word next to the centre and the rest, on each side."""
    if window is None:
        raise InvalidValueError(
            Argument("positional", True), " needs a window with sides, not a whole document"
        )
    whole, divisor = check_window(window, decay, max(n_tokens, 2))
    weights = whole.weights / divisor
    before = _side(weights[: whole.left][::-1], "-")
    return before[::-1] + _side(weights[whole.left + 1 :], "+")


def _side(weights: Array, sign: str) -> list[Band]:
    reach = len(weights)
    far = f"[{sign}2..{sign}{reach}]" if reach > 2 else f"[{sign}2]"
    parts = [(weights[:1], f"[{sign}1]"), (np.append(0, weights[1:]), far)][:reach]
    return [
        Band((len(decay), 0) if sign == "-" else (0, len(decay)), decay, suffix)
        for decay, suffix in parts
    ]


def side_by_side(tables: Sequence[sparse.csr_array], resources: Resources) -> sparse.csr_array:
    """Join tables that have the same rows. Under a memory limit the result is on disk."""
    if len(tables) == 1:
        return tables[0]
    if resources.limit is None:
        return sparse.hstack(tables, format="csr")
    bounds = np.sum([table.indptr for table in tables], axis=0) + np.arange(tables[0].shape[0] + 1)
    blocks = (
        cells_of(sparse.hstack([table[first:stop] for table in tables], format="csr"))
        for first, stop in split_at_most(bounds, _BLOCK)
    )
    return spool_csr(blocks, tables[0].dtype, sum(table.shape[1] for table in tables))
