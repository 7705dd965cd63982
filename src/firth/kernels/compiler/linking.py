"""Leave helpers as LLVM code until a kernel links them in.

Numba also makes machine code of each helper on its own, which never runs, and which takes a tenth
of the time to compile. Skipping a helper's optimisation too would save as much again, but it slows
the hash table of words by a tenth.
"""

from types import SimpleNamespace
from typing import Any

from numba.core import codegen, compiler


class _Library(codegen.JITCodeLibrary):  # type: ignore[misc]
    is_idle = False

    def _finalize_final_module(self) -> None:
        self._finalized = self.is_idle = True

    @property
    def codegen(self) -> Any:
        """Without machine code, there is no place for the address of a Python environment."""
        return SimpleNamespace(set_env=lambda *_: None) if self.is_idle else super().codegen


class HelperCompiler(compiler.Compiler):  # type: ignore[misc]
    """Numba's own pipeline, and no different if a release of Numba lacks the step left out."""

    def __init__(self, typing: Any, target: Any, _: Any, *rest: Any) -> None:
        super().__init__(typing, target, _Library(target.codegen(), "helper"), *rest)
