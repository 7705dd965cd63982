"""The one place that sets the JIT options.

Kernels run without Numba's reference counting, so they cannot allocate: the engine passes in
outputs and scratch. That makes calls with tuples of arrays free, and compilation much quicker.
"""

from collections.abc import Callable, Mapping
from typing import Any, TypeAlias, TypeVar, cast

import numba
import numpy as np
from numpy.typing import NDArray

from firth.kernels.compiler.cache import cache_for

Array: TypeAlias = NDArray[Any]
Function = TypeVar("Function", bound=Callable[..., Any])

# A subscript that is unsigned skips the test for wraparound. Cast at the subscript: arithmetic that
# mixes uint64 with int64 gives float64.
unsigned = cast("Callable[[Any], int]", np.uint64)
signed = cast("Callable[[Any], int]", np.int64)

_OPTIONS = {
    "nogil": True,
    "error_model": "numpy",
    "fastmath": False,  # these two are stated, or a callee would inherit them from its first caller
    "forceinline": False,
    "no_cfunc_wrapper": True,
    "_nrt": False,
}


def kernel(function: Function) -> Function:
    """Compile a function that the engine calls, on first use, and cache it on disk."""
    dispatcher = numba.njit(**_OPTIONS)(function)
    dispatcher._cache = cache_for(function)
    return cast("Function", dispatcher)


def inline(function: Function) -> Function:
    """Compile a helper into the kernels that call it."""
    return _helper(function, forceinline=True)


def subroutine(function: Function) -> Function:
    """Compile a large or rarely run helper once for all its callers."""
    return _helper(function)


def reduction(function: Function) -> Function:
    """Like `inline`, but let the compiler reorder the helper's sums so as to vectorise them."""
    return _helper(function, forceinline=True, fastmath={"reassoc", "contract"})


def _helper(function: Function, **options: object) -> Function:
    numba.extending.register_jitable(**(_OPTIONS | options))(function)
    return function


def by_class(choices: Mapping[type, Any]) -> Callable[..., Any]:
    """Make one helper of several, chosen at compile time by the named tuple passed first."""

    def helper(*arguments: Any) -> Any:
        return choices[type(arguments[0])](*arguments)

    def choose(*arguments: Any) -> Callable[..., Any]:
        chosen = choices[arguments[0].instance_class]
        return lambda *arguments: chosen(*arguments)

    numba.extending.overload(helper, _OPTIONS | {"forceinline": True}, strict=False)(choose)
    return helper


def frozen(array: Array) -> Array:
    """Return a contiguous read-only view, so that a kernel compiles once for all its inputs."""
    view = np.asarray(array, order="C")
    view = view.view() if view.flags.aligned else view.copy()
    view.setflags(write=False)
    return view


@inline
def span(start: int, stop: int) -> range:
    """Return ``range(start, stop)`` as unsigned subscripts. Neither end may be negative."""
    return range(unsigned(start), unsigned(stop))
