"""The decorators that mark kernels and their helpers.

A process runs its first few kernels as Python, since a small job is done before Numba could even be
imported. From the call that outlasts that allowance, it runs machine code. The bits are the same.
"""

import hashlib
import os
import re
import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cache, update_wrapper
from importlib import import_module
from pathlib import Path
from types import FunctionType
from typing import Any, TypeVar, cast

import numpy as np

Function = TypeVar("Function", bound=Callable[..., Any])

# A subscript that is unsigned skips the test for wraparound. Cast at the subscript: arithmetic that
# mixes uint64 with int64 gives float64.
unsigned = cast("Callable[[Any], int]", np.uint64)
signed = cast("Callable[[Any], int]", np.int64)


KERNELS = Path(__file__).parents[1]
# The only form in which kernel modules import one another. A test holds them to it.
_KERNEL_IMPORT = re.compile(rb"^from firth\.kernels\.([\w.]+) import", re.MULTILINE)


@cache
def fingerprint(source: Path) -> bytes:
    """Hash a source file together with every kernel module that it imports, at any depth."""
    text = source.read_bytes()
    names = (name.decode().split(".") for name in _KERNEL_IMPORT.findall(text))
    below = (fingerprint(KERNELS.joinpath(*name).with_suffix(".py")) for name in names)
    return hashlib.sha256(b"".join([text, *below])).digest()


class Deferred:
    """Stands for a module, which is imported when one of its names is first wanted."""

    def __init__(self, module: str) -> None:
        self._module = module

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):  # `inspect` and `doctest` probe for these
            raise AttributeError(name)
        return getattr(import_module(self._module), name)


def hold_over_forks(lock: Any) -> None:
    """Make a fork wait for a lock, or a child might wait for ever on a thread that it lacks."""
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(
            before=lock.acquire, after_in_parent=lock.release, after_in_child=lock.release
        )


TURN = threading.RLock()
"""Held while a kernel runs as Python, or is handed to Numba."""
hold_over_forks(TURN)

_interpreter = Deferred("firth.kernels.compiler.interpreter")
_native = Deferred("firth.kernels.compiler.native")


class Routine:
    """A function for kernels to call, with the JIT options that it wants beyond the usual ones."""

    def __init__(self, function: Callable[..., Any], **options: object) -> None:
        update_wrapper(self, function)
        self.function, self.options = function, options

    def __call__(self, *arguments: Any) -> Any:
        with TURN:
            return _interpreter.interpret(self, arguments)

    def __reduce__(self) -> str:
        return self.function.__qualname__

    def bound(self, translate: Callable[[Any], Any]) -> Callable[..., Any]:
        """Copy the function, with ``translate(value)`` for each global value that it names."""
        code, names = self.function.__code__, self.function.__globals__
        used = {name: translate(names[name]) for name in code.co_names if name in names}
        return FunctionType(code, names | used, None, self.function.__defaults__)


class Kernel(Routine):
    """A function for the engine to call."""

    dispatcher: Any = None
    """Numba's, from the first call that needs machine code."""
    sources: bytes | None = None

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self.entry_points: dict[tuple[object, ...], Callable[..., Any]] = {}
        with suppress(OSError):  # now, since an upgrade may replace the files before it compiles
            self.sources = fingerprint(Path(function.__code__.co_filename))

    def __call__(self, *arguments: Any) -> Any:
        if self.dispatcher is None:
            with TURN:
                finished, result = _interpreter.attempt(self, arguments)
                if finished:
                    return result
                self.dispatcher = _native.translate(self)
        return self.dispatcher(*arguments)


class Choice:
    """One helper of several, chosen at compile time by the named tuple that is passed first."""

    def __init__(self, choices: Mapping[type, Any]) -> None:
        self.choices = choices


def kernel(function: Function) -> Function:
    """Mark a function that the engine calls. It is compiled when need be, and cached on disk.

    It cannot allocate: the engine passes in outputs and scratch.
    """
    return cast("Function", Kernel(function))


def call_as(types: tuple[object, ...], function: Callable[..., Any], *arguments: Any) -> Any:
    """Call a kernel, with a key that is equal only for arguments of the same types.

    Numba takes a microsecond to tell the type of each named tuple, which shows in a short call.
    """
    known = cast("Kernel", function)
    if entry_point := known.entry_points.get(types):
        return entry_point(*arguments)
    result = known(*arguments)
    if (dispatcher := known.dispatcher) is not None:
        known.entry_points[types] = dispatcher.compile(
            tuple(map(dispatcher.typeof_pyval, arguments))
        )
    return result


def inline(function: Function) -> Function:
    """Compile a helper into the kernels that call it."""
    return cast("Function", Routine(function, forceinline=True))


def subroutine(function: Function) -> Function:
    """Compile a large or rarely run helper once for all its callers."""
    return cast("Function", Routine(function))


def by_class(choices: Mapping[type, Any]) -> Callable[..., Any]:
    """Make one helper of several, chosen at compile time by the named tuple passed first."""
    return cast("Callable[..., Any]", Choice(choices))


@inline
def span(start: int, stop: int) -> range:
    """Return ``range(start, stop)`` as unsigned subscripts. Neither end may be negative."""
    return range(unsigned(start), unsigned(stop))
