"""Hand results to pandas, which firth does not depend on."""

from collections.abc import Mapping
from importlib import import_module
from typing import Any

from firth.errors import MissingPackageError


def import_pandas() -> Any:
    """Return the module."""
    try:
        return import_module("pandas")
    except ImportError as error:
        raise MissingPackageError("to_pandas needs pandas: pip install pandas", "pandas") from error


def data_frame(columns: Mapping[str, Any]) -> Any:
    """Return a ``pandas.DataFrame`` of some columns."""
    return import_pandas().DataFrame(columns)
