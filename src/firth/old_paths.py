"""Module paths that released pickles name, and that hold no file any more.

Importing one gives an empty module, which looks names up where they live now. When you move a class
or a public function out of a released module, list that module here.
"""

import sys
from collections.abc import Sequence
from functools import partial
from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType

MOVED = {
    "firth.dask.corpus": "firth.dask",
    "firth.dask.matrix": "firth.dask",
    "firth.engine.association": "firth",
    "firth.engine.cosine": "firth",
    "firth.engine.counting": "firth",
    "firth.engine.matrices": "firth.engine.core.matrices",
    "firth.engine.neighbors": "firth",
    "firth.engine.search.api": "firth",
    "firth.engine.search.problem": "firth.engine.search.operands",
    "firth.engine.weighting": "firth",
    "firth.kernels.rows": "firth.kernels.csr",
    "firth.spaces.collocations": "firth",
    "firth.text.glove": "firth",
}
RENAMED = {"Rows": "Csr"}


def install() -> None:
    """Let the import system find the old paths, after it has looked everywhere else."""
    sys.meta_path.append(_Finder())


class _Finder:
    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        return ModuleSpec(name, self) if name in MOVED else None  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None  # asks for a plain module

    def exec_module(self, module: ModuleType) -> None:
        vars(module)["__getattr__"] = partial(_look_up, MOVED[module.__name__])


def _look_up(home: str, name: str) -> object:
    if name.startswith("__"):  # such as __path__, which would make the module a package
        raise AttributeError(name)
    return getattr(import_module(home), RENAMED.get(name, name))
