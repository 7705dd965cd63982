"""Shorten the wait for the compiler in the first real job after an install."""

from firth.engine.core.memory import Resources
from firth.kernels.compiler.elsewhere import compile_ahead
from firth.kernels.compiler.interpreter import began_cold
from firth.kernels.search.plans.sparse_filter import filter_sparse

RECIPE = "sparse_filter, float32 by float32"
FEWEST_TOKENS = 200_000  # the neighbours of a smaller corpus are found without that filter


def prepare_for_neighbors(n_tokens: int, resources: Resources) -> None:
    """While a space is fitted and asked, compile the kernel for its neighbours on another core.

    That kernel takes about as long to compile as all those that come before it.
    """
    has_room = resources.threads > 1 and resources.limit is None
    if has_room and n_tokens >= FEWEST_TOKENS and began_cold():
        compile_ahead(filter_sparse, RECIPE)
