"""Fast, exact count vectors: co-occurrence, tf-idf, PPMI and cosine neighbours.

The names in ``__all__`` and the extras ``firth.sklearn``, ``firth.dask`` and ``firth.plot`` are the
public interface. Each is imported on first use, so ``import firth`` loads and compiles nothing.
"""

from importlib import import_module, resources

import lazy_loader

from firth import old_paths

_EXTRAS = ("dask", "plot", "sklearn")
with resources.as_file(resources.files(__name__) / "__init__.pyi") as _stub:  # even from a zip file
    _export, __dir__, __all__ = lazy_loader.attach_stub(__name__, str(_stub))

old_paths.install()


def __getattr__(name: str) -> object:
    if name in _EXTRAS:
        return import_module(f"firth.{name}")
    if name == "__version__":
        return import_module("importlib.metadata").version("firth")
    value = globals()[name] = _export(name)
    return value
