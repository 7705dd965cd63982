"""Compile kernels with Numba. This is the one place that sets the JIT options.

Kernels run without reference counting, so they cannot allocate. That makes calls with tuples of
arrays free, and compilation much quicker.
"""

import operator
from collections.abc import Callable
from functools import cache
from typing import Any

import numba
from numba import extending

from firth.kernels.compiler.cache import attach_cache
from firth.kernels.compiler.instructions.intrinsics import Intrinsic
from firth.kernels.compiler.jit import Choice, Deferred, Kernel, Routine
from firth.kernels.compiler.pipeline import HelperCompiler, HelperDispatcher, KernelCompiler

_OPTIONS = {
    "nogil": True,
    "error_model": "numpy",
    "fastmath": False,  # these two are stated, or a callee would inherit them from its first caller
    "forceinline": False,
    "no_cfunc_wrapper": True,
    "_nrt": False,
}

Deferred("firth.kernels.compiler.notice").listen()  # no import, so that the cache leaves it out


def translate(value: Any) -> Any:
    """Return what Numba compiles in the place of a kernel, or of one of its global values."""
    return _translated(value) if isinstance(value, Routine | Choice | Intrinsic) else value


@cache
def _translated(value: Routine | Choice | Intrinsic) -> Any:
    if isinstance(value, Intrinsic):
        return extending.intrinsic(prefer_literal=True)(value.define)
    if isinstance(value, Choice):
        return _by_class({kind: translate(helper) for kind, helper in value.choices.items()})
    function, options = value.bound(translate), _OPTIONS | value.options
    function.__globals__.update(_BUILTINS)
    if not isinstance(value, Kernel):
        options |= {"nopython": True, "no_cpython_wrapper": True}
        return HelperDispatcher(function, {}, options, pipeline_class=HelperCompiler)
    dispatcher = numba.njit(**options, pipeline_class=KernelCompiler)(function)
    attach_cache(dispatcher, value.sources)
    return dispatcher


def _extreme(relation: Callable[[Any, Any], Any]) -> Any:
    """Make `min` or `max` an instruction. Numba's are compiled anew for each pair of types."""

    def define(typing: Any, *kinds: Any) -> Any:
        kind = typing.unify_types(*map(numba.types.unliteral, kinds))

        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            beats = context.get_function(relation, numba.boolean(kind, kind))
            best, *others = (builder.extract_value(arguments[0], at) for at in range(len(kinds)))
            for other in others:
                best = builder.select(beats(builder, (other, best)), other, best)
            return best

        return kind(numba.types.StarArgTuple.from_types([kind] * len(kinds))), generate

    return extending.intrinsic(define)


_BUILTINS = {"min": _extreme(operator.lt), "max": _extreme(operator.gt)}


def _by_class(choices: dict[type, Any]) -> Callable[..., Any]:
    def helper(*arguments: Any) -> None:
        """Stand for whichever helper `choose` picks."""

    def choose(*arguments: Any) -> Callable[..., Any]:
        chosen = choices[arguments[0].instance_class]
        return lambda *arguments: chosen(*arguments)

    options = _OPTIONS | {"forceinline": True, "pipeline_class": HelperCompiler}
    extending.overload(helper, options, strict=False)(choose)
    return helper
