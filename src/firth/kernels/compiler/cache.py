"""A disk cache for compiled kernels that is safe under upgrades, races and read-only installs.

Numba's own cache misses edits to a callee in another file, ignores the settings that change the
code, cannot be read-only, and numbers its files through an index that concurrent writers can cross.
Here each compiled signature has one file, named after everything that selects it and renamed into
place whole. If a release of Numba lacks a private hook that this takes, kernels go uncached.
"""

import contextlib
import hashlib
import pickle
import pkgutil
import sys
import uuid
from collections.abc import Callable
from pathlib import Path
from typing import Any

import llvmlite
import numba

from firth.kernels.compiler.cache_folders import file_name, folders_of
from firth.kernels.compiler.jit import KERNELS, fingerprint, hold_over_forks
from firth.kernels.compiler.processor import HAS_FMA, VECTOR_BYTES

_IMPORTED_LATE = ("compiler/native.py", "compiler/numba_types.py")
_SETTINGS = (  # those that change the code
    "BOUNDSCHECK",
    "DEBUG_JIT",
    "DEBUG_NRT",
    "DEBUGINFO_DEFAULT",
    "DISABLE_INTEL_SVML",
    "ENABLE_AVX",
    "ENABLE_PROFILING",
    "EXTEND_VARIABLE_LIFETIMES",
    "LLVM_REFPRUNE_FLAGS",
    "LLVM_REFPRUNE_PASS",
    "LOOP_VECTORIZE",
    "OPT",
    "SLP_VECTORIZE",
    "USE_LEGACY_TYPE_SYSTEM",
    "USING_SVML",
)


def _hook(name: str) -> Any:
    try:
        return pkgutil.resolve_name(f"numba.core.{name}")
    except (ImportError, AttributeError):
        return None


_rebuild = _hook("compiler:CompileResult._rebuild")
_reduce = _hook("compiler:CompileResult._reduce")
_dumps = _hook("serialize:dumps")
_compiler_lock = _hook("compiler_lock:global_compiler_lock")


if _compiler_lock is not None:
    hold_over_forks(_compiler_lock)


def attach_cache(dispatcher: Any, sources: bytes | None) -> None:
    """Give a kernel its cache, given the fingerprint of its source files, if it has any."""
    if sources and _rebuild and _reduce and _dumps:
        with contextlib.suppress(OSError):
            dispatcher._cache = KernelCache(dispatcher.py_func, sources)


class KernelCache:
    """Files of ``seal + payload``, behind the methods that a dispatcher calls.

    The seal hashes the sources with the payload, so a stale file and a damaged one are both
    compiled again and replaced.
    """

    def __init__(self, function: Callable[..., Any], sources: bytes) -> None:
        compiler = (fingerprint(KERNELS / name) for name in _IMPORTED_LATE)
        versions = f"{numba.__version__} {llvmlite.__version__}"
        self._sources = b"".join([versions.encode(), sources, *compiler])
        self._function, self._folders = function, folders_of(function)
        self.cache_path = str(self._folders[0])

    def load_overload(self, signature: Any, target_context: Any) -> Any:
        target_context.refresh()
        name = self._name(signature, target_context.codegen())
        for folder in self._folders:
            with contextlib.suppress(OSError):
                stored = (folder / name).read_bytes()
                seal, payload = stored[:32], stored[32:]
                if seal == self._seal(payload):
                    return _rebuild(target_context, *pickle.loads(payload))
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        payload = _dumps(_reduce(compiled))
        name = self._name(signature, compiled.codegen)
        for folder in self._folders:
            with contextlib.suppress(OSError):  # a full disk costs only the next compilation
                _write_whole(folder / name, self._seal(payload) + payload)
                return

    def _seal(self, payload: bytes) -> bytes:
        return hashlib.sha256(self._sources + payload).digest()

    def _name(self, signature: Any, codegen: Any) -> str:
        settings = [getattr(numba.config, name, None) for name in _SETTINGS]
        key = (sys.version, signature, codegen.magic_tuple(), VECTOR_BYTES, HAS_FMA, settings)
        return file_name(self._function, hashlib.sha256(repr(key).encode()).hexdigest()[:24])


def _write_whole(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_suffix(f".{uuid.uuid4().hex}")
    try:
        draft.write_bytes(content)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
