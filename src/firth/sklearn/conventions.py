"""What scikit-learn does only for the estimators in its own package."""

import inspect
import warnings
from collections.abc import Callable
from typing import Any

import sklearn
from scipy import sparse
from sklearn.exceptions import InconsistentVersionWarning


class Estimator:
    """Stamps pickles with the version of scikit-learn, and warns when it has changed."""

    threads: int | None = None  # for pickles that are older than the parameter

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_sklearn_version": sklearn.__version__}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if (version := vars(self).pop("_sklearn_version", None)) not in (None, sklearn.__version__):
            warning = InconsistentVersionWarning(
                estimator_name=type(self).__name__,
                current_sklearn_version=sklearn.__version__,
                original_sklearn_version=version,
            )
            warnings.warn(warning, stacklevel=2)


def init_with_threads(parent: Any) -> Callable[..., None]:
    """Return an ``__init__`` that takes the parent's parameters, and ``threads``.

    scikit-learn reads an estimator's parameters from this signature.
    """

    def init(self: Any, *, threads: int | None = None, **parameters: Any) -> None:
        parent.__init__(self, **parameters)
        self.threads = threads

    signature, threads = (
        inspect.signature(parent.__init__),
        inspect.signature(init).parameters["threads"],
    )
    vars(init)["__signature__"] = signature.replace(
        parameters=[*signature.parameters.values(), threads]
    )
    init.__name__ = init.__qualname__ = "__init__"
    return init


def in_sparse_interface(matrix: sparse.csr_array) -> Any:
    """Return a matrix as the class that scikit-learn is configured to give."""
    wants_arrays = sklearn.get_config().get("sparse_interface") == "sparray"
    return matrix if wants_arrays else sparse.csr_matrix(matrix)
