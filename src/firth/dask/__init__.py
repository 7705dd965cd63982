"""Count, weigh and search on a ``dask.distributed`` cluster. It needs the ``dask`` extra.

A `Corpus` lies on the workers in shards, and a `Matrix` in blocks of rows. Each call returns when
its result is complete. Every result is a plain Dask task, so Dask recomputes what a worker loses.
A call has the arguments and the errors of its namesake in `firth`, and raises a ``TypeError`` for a
matrix that is not on a cluster. In the examples, ``client`` is a ``dask.distributed.Client`` of
your own, and ``corpus`` is that of the example for `Corpus`: "the fool", "the wit" and "wit, the".
"""

from firth.errors import MissingPackageError

try:
    import distributed  # noqa: F401
except ImportError as error:
    raise MissingPackageError(
        "firth.dask needs Dask: pip install 'dask[distributed]'", error.name
    ) from error

from firth.dask.remote_corpus import Corpus
from firth.dask.remote_matrix import Matrix, ppmi, tfidf
from firth.dask.remote_search import clusters, cosine_topk, pairs, topk

__all__ = ["Corpus", "Matrix", "clusters", "cosine_topk", "pairs", "ppmi", "tfidf", "topk"]
