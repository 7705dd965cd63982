"""Share the recipes out among processes, since Numba compiles on one thread in each."""

import threading
from collections.abc import Callable
from contextlib import ExitStack, closing

from firth.engine.core.threads import Progress, per_thread, run, thread_count
from firth.kernels.compiler.elsewhere import RecipeProcess, compile_ahead
from firth.kernels.compiler.interpreter import JIT_IS_OFF, stop_interpreting
from firth.kernels.search.query_loop import search_queries
from firth.pickling import public
from firth.warmup import count_recipes, search_recipes, text_recipes, weight_recipes

RECIPES: dict[str, Callable[[], object]] = {  # the slowest first, so that all end together
    **search_recipes.RECIPES,
    **weight_recipes.RECIPES,
    **count_recipes.RECIPES,
    **text_recipes.RECIPES,
}


@public
def compile(*, threads: int | None = None, progress: Progress | None = None) -> None:
    """Compile every kernel that any call can need, so that no later call waits for one.

    The kernels are loaded into this process, and kept in the cache for later ones. That takes a
    few minutes the first time, and a few seconds once they are in the cache.

    Args:
        threads: How many processes compile at once; by default one for each core.

    Raises:
        TypeError: An argument has the wrong type.
        ValueError: ``threads`` is below 1.

    >>> compile()  # doctest: +SKIP
    """
    threads, caller, elsewhere = thread_count(threads), threading.get_ident(), []
    stop_interpreting()
    processes = ExitStack()
    own_process = per_thread(lambda: processes.enter_context(closing(RecipeProcess())))

    def build(name: str) -> None:
        if threading.get_ident() == caller:
            RECIPES[name]()
        else:  # one process takes many recipes, which share their compiled helpers
            own_process().start(name)
            own_process().wait()
            elsewhere.append(name)

    with processes:
        run(build, [(name,) for name in RECIPES], threads, progress)
    for name in elsewhere:  # loads the kernels, or compiles them if that process could not
        RECIPES[name]()


def prepare_the_demo(threads: int | None) -> None:
    """Compile the demo's slowest kernel on another core, if it is needed and there is one."""
    if thread_count(threads) > 1 and not JIT_IS_OFF:
        compile_ahead(search_queries, "term_at_a_time, float32 by float32")
