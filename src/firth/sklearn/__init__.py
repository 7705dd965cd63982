"""Drop-in replacements for scikit-learn's vectorizers and neighbour graph, and PPMI and BM25.

The replacements are subclasses of scikit-learn's, so they take the same parameters and give the
same results. They use only its public members.
"""

from firth.errors import MissingPackageError

try:
    from sklearn.feature_extraction.text import TfidfTransformer  # so that one import can switch
except ModuleNotFoundError as error:
    raise MissingPackageError(
        "firth.sklearn needs scikit-learn: pip install scikit-learn", error.name
    ) from error

from firth.sklearn.hashing import HashingVectorizer
from firth.sklearn.neighbors import KNeighborsTransformer
from firth.sklearn.transformers import Bm25Transformer, PpmiTransformer
from firth.sklearn.vectorizers import CountVectorizer, TfidfVectorizer

__all__ = [
    "Bm25Transformer",
    "CountVectorizer",
    "HashingVectorizer",
    "KNeighborsTransformer",
    "PpmiTransformer",
    "TfidfTransformer",
    "TfidfVectorizer",
]
