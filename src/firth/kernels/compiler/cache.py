"""A disk cache for compiled kernels that is safe under upgrades, races and read-only installs.

Numba's own cache misses edits to a callee in another file, ignores whether bounds checks are on,
and numbers its files through an index that concurrent writers can cross. Here each compiled
signature has one file, named after everything that selects it and renamed into place whole.
"""

import contextlib
import hashlib
import os
import pickle
import re
import sys
import uuid
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numba
from numba.core import caching, compiler, config, serialize
from numba.core.compiler_lock import global_compiler_lock as _lock

_KERNELS = Path(__file__).parents[1]
# The only form in which kernel modules import one another. A test holds them to it.
_KERNEL_IMPORT = re.compile(r"^from firth\.kernels\.([\w.]+) import", re.MULTILINE)

if hasattr(os, "register_at_fork"):
    # A child forked while another thread loads or compiles a kernel would wait for ever on it.
    os.register_at_fork(
        before=_lock.acquire, after_in_parent=_lock.release, after_in_child=_lock.release
    )


def cache_for(function: Callable[..., Any]) -> Any:
    """Return the cache of one kernel, which keeps nothing without a folder or a source file."""
    try:
        return KernelCache(function)
    except (RuntimeError, OSError):
        return caching.NullCache()


@cache
def fingerprint(source: Path) -> bytes:
    """Hash a source file together with every kernel module that it imports, at any depth."""
    text = source.read_bytes()
    imported = _KERNEL_IMPORT.findall(text.decode())
    below = (
        fingerprint(_KERNELS.joinpath(*name.split(".")).with_suffix(".py")) for name in imported
    )
    return hashlib.sha256(b"".join([numba.__version__.encode(), text, *below])).digest()


class KernelCache(caching.FunctionCache):  # type: ignore[misc]
    """Files of ``seal + payload``, in the folder that Numba picks.

    The seal hashes the sources with the payload, so a stale file and a damaged one are both
    compiled again and replaced.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self._sources = fingerprint(Path(function.__code__.co_filename))
        self._stem = f"{function.__module__}.{function.__name__}"

    def load_overload(self, signature: Any, target_context: Any) -> Any:
        target_context.refresh()
        try:
            stored = self._path(signature, target_context.codegen()).read_bytes()
        except OSError:
            return None
        seal, payload = stored[:32], stored[32:]
        if seal != self._seal(payload):
            return None
        return compiler.CompileResult._rebuild(target_context, *pickle.loads(payload))

    def save_overload(self, signature: Any, compiled: Any) -> None:
        payload = serialize.dumps(compiled._reduce())
        path = self._path(signature, compiled.codegen)
        draft = path.with_suffix(f".{uuid.uuid4().hex}")
        with contextlib.suppress(OSError):  # a full disk costs only the next compilation
            try:
                draft.write_bytes(self._seal(payload) + payload)
                draft.replace(path)
            finally:
                draft.unlink(missing_ok=True)

    def _seal(self, payload: bytes) -> bytes:
        return hashlib.sha256(self._sources + payload).digest()

    def _path(self, signature: Any, codegen: Any) -> Path:
        key = (sys.version, signature, codegen.magic_tuple(), config.BOUNDSCHECK)
        digest = hashlib.sha256(repr(key).encode()).hexdigest()[:24]
        return Path(self.cache_path, f"{self._stem}-{digest}.kernel")
