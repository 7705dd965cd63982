"""Where compiled kernels are kept."""

import hashlib
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import platformdirs

from firth.kernels.compiler.processor import numba_setting


def folders_of(function: Callable[..., Any]) -> list[Path]:
    """Return where a kernel's files may lie. All are read, and the first writable one is filled."""
    install = "firth-" + hashlib.sha256(os.fsencode(__file__)).hexdigest()[:16]
    if named := numba_setting("CACHE_DIR"):
        return [Path(named, install)]
    home = platformdirs.user_cache_path("numba", appauthor=False)
    return [Path(function.__code__.co_filename).with_name("__pycache__"), home / install]


def file_name(function: Callable[..., Any], key: str) -> str:
    """Return the name of the file for one signature and set of options."""
    return f"{function.__module__}.{function.__name__}-{key}.kernel"


def was_compiled(function: Callable[..., Any]) -> bool:
    """Tell whether any file of a kernel's is there."""
    try:
        return any(any(folder.glob(file_name(function, "*"))) for folder in folders_of(function))
    except OSError:
        return False
