"""Fast, exact count vectors: co-occurrence, tf-idf, PPMI and cosine neighbours.

The names in ``dir(firth)`` and the extras ``firth.sklearn``, ``firth.dask`` and ``firth.plot`` are
the public interface. Each is imported on first use, so ``import firth`` loads and compiles nothing.
"""

import sys
from importlib import import_module, resources

import lazy_loader

from firth import old_pickles

_EXTRAS = ("dask", "plot", "sklearn")
with resources.as_file(resources.files(__name__) / "__init__.pyi") as _stub:  # even from a zip file
    _export, _, _names = lazy_loader.attach_stub(__name__, str(_stub))
__all__ = [name for name in _names if name != "compile"]  # `import *` must not hide Python's own

sys.meta_path.insert(0, old_pickles.Importer())


def __dir__() -> list[str]:
    return list(_names)


def __getattr__(name: str) -> object:
    if name in _EXTRAS:
        return import_module(f"firth.{name}")
    if name == "__version__":
        return import_module("importlib.metadata").version("firth")
    value = globals()[name] = _export(name)
    return value
