"""Check token ids, document offsets and windows before a counting kernel sees them."""

import math
from collections.abc import Sequence
from typing import Literal, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from firth.arrays import Array, frozen
from firth.engine.core.checks import MAX_ID, choice, count_array, number_array, whole_number
from firth.engine.core.memory import spooled
from firth.engine.core.threads import run, split_evenly
from firth.engine.count.times import TimeSpan, as_times, check_order, is_duration, stored_dtype
from firth.errors import Argument, InvalidTypeError, InvalidValueError

WindowLike: TypeAlias = TimeSpan | tuple[TimeSpan, TimeSpan] | None
Decay: TypeAlias = Literal["flat", "harmonic", "linear"] | Sequence[float] | Array


class Positions(int):
    """A radius that counts positions, even in a corpus whose times are numbers."""


USUAL_WINDOW = Positions(5)
WIDEST_EXACT = 20  # up to this radius, 1/d is summed in whole numbers over a common denominator


class Tokens(NamedTuple):
    """Read-only int32 ids in ``[-1, n_types)``, and int64 offsets that cover them."""

    ids: Array
    offsets: Array
    n_types: int

    @property
    def longest_document(self) -> int:
        return int(np.diff(self.offsets).max(initial=0))


class Window(NamedTuple):
    """How many positions a window reaches, and the weight of each, the centre's being 0."""

    left: int
    right: int
    weights: Array


def check_tokens(
    tokens: ArrayLike,
    offsets: ArrayLike | None,
    n_types: int | None,
    threads: int,
    *,
    on_disk: bool = False,
) -> Tokens:
    """Check the arguments that describe a corpus. No offsets mean one document.

    With ``on_disk``, an array that must be converted goes to a temporary file.
    """
    ids = _integer_vector("tokens", tokens)
    jobs = split_evenly(len(ids), threads, weight=0.2)
    ranges = run(lambda first, stop: (ids[first:stop].min(), ids[first:stop].max()), jobs, threads)
    smallest = min((int(low) for low, _ in ranges), default=-1)
    largest = max((int(high) for _, high in ranges), default=-1)
    if smallest < -1 or largest > MAX_ID:
        bad = smallest if smallest < -1 else largest
        raise InvalidValueError(
            f"tokens must lie in [0, {MAX_ID}], or be -1 for a gap, but holds {bad}"
        )
    if n_types is None:
        n_types = largest + 1
    n_types = whole_number("n_types", n_types, maximum=MAX_ID + 1)
    if largest >= n_types:
        raise InvalidValueError(f"tokens holds the id {largest}, but n_types is only {n_types}")
    bounds = _checked_offsets([0, len(ids)] if offsets is None else offsets, len(ids))
    return Tokens(
        _converted(ids, np.int32, on_disk), _converted(bounds, np.int64, on_disk), n_types
    )


def check_times(times: ArrayLike, corpus: Tokens, *, on_disk: bool = False) -> Array:
    """Return a read-only time for each token, in a `stored_dtype`."""
    given, size = as_times("times", times), len(corpus.ids)
    if len(given) != size:
        raise InvalidValueError(
            Argument("times"), f" must have a value for each of {size:,} tokens, not {len(given):,}"
        )
    check_order(given, corpus.offsets)
    return _converted(given, stored_dtype(given.dtype), on_disk)


def _converted(values: Array, dtype: DTypeLike, on_disk: bool) -> Array:
    if on_disk and not (values.dtype == dtype and values.flags.c_contiguous):
        values = spooled([values], dtype)
    return frozen(values.astype(dtype, copy=False))


def _checked_offsets(offsets: ArrayLike, n_tokens: int) -> Array:
    bounds = _integer_vector("offsets", offsets)
    if not bounds.size or bounds[0] != 0 or bounds[-1] != n_tokens:
        shown = np.array2string(bounds, threshold=10)
        raise InvalidValueError(
            f"offsets must run from 0 to len(tokens), {n_tokens}, but is {shown}"
        )
    if (falls := np.flatnonzero(bounds[1:] < bounds[:-1])).size:
        before, after = bounds[falls[0] : falls[0] + 2]
        raise InvalidValueError(f"offsets must not decrease, but goes from {before} to {after}")
    return bounds


def _integer_vector(name: str, values: ArrayLike) -> Array:
    array = number_array(name, values)
    if array.size and array.dtype.kind not in "iu":  # an empty list arrives as float64
        raise InvalidTypeError(Argument(name), f" must hold integers, not {array.dtype.name}")
    if array.ndim != 1:
        raise InvalidValueError(
            Argument(name), f" must have one dimension, not shape {array.shape}"
        )
    return array


def check_window(window: WindowLike, decay: Decay, longest_document: int) -> tuple[Window, float]:
    """Return a window, cut to the longest document, and the divisor of its float64 weights."""
    left, right = _radii(window)
    radius = max(left, right)
    left, right = (min(side, max(longest_document - 1, 0)) for side in (left, right))
    distances = np.abs(np.arange(-left, right + 1))
    divisor = 1.0
    if not isinstance(decay, str):
        listed = count_array("decay", decay)
        if listed.shape != (radius,):
            raise InvalidValueError(
                Argument("decay"), f" must list {radius} weights, one a distance, not {decay!r}"
            )
        weights = listed[distances - 1]
    elif choice("decay", decay, ("flat", "harmonic", "linear")) == "flat":
        weights = np.ones(distances.size)
    elif decay == "harmonic":
        divisor = float(math.lcm(*range(1, radius + 1)) if radius <= WIDEST_EXACT else 1)
        weights = divisor / np.maximum(distances, 1)
    else:
        weights, divisor = radius + 1.0 - distances, float(radius)
    weights[left] = 0
    return Window(left, right, weights), divisor


def window_reach(window: WindowLike, decay: Decay) -> int:
    """Check a window and its decay. Return the larger radius, or 0 for whole documents."""
    if window is not None:
        check_window(window, decay, 0)
        return max(_radii(window))
    if not (isinstance(decay, str) and decay == "flat"):
        raise InvalidValueError(
            Argument("window", None), " needs ", Argument("decay", "flat"), f", not {decay!r}"
        )
    return 0


def _radii(window: object) -> tuple[int, int]:
    if any(map(is_duration, window if isinstance(window, tuple | list) else [window])):
        raise InvalidTypeError(
            Argument("window", window), " is a span of time, but the tokens have no times"
        )
    if not isinstance(window, tuple | list):
        radius = whole_number("window", window, minimum=1)
        return radius, radius
    if len(window) != 2:
        raise InvalidValueError(
            Argument("window"), f" must be a radius, (left, right) or None, not {window!r}"
        )
    left, right = (whole_number("each side of window", side) for side in window)
    if left == right == 0:
        raise InvalidValueError(
            Argument("window"), f" must reach at least one word, not {window!r}"
        )
    return left, right
