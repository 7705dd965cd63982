"""The share of a call that more threads would not shorten, as in Amdahl's law."""

import math
import sys
import time
from contextlib import ExitStack, contextmanager
from itertools import product
from unittest.mock import patch

from firth.engine.core.threads import map_ahead, run


@contextmanager
def profiler():
    """Yield a function that makes a call, and returns the share of it in which no task ran.

    A task counts if it is one of several that ``run`` or ``map_ahead`` gives to several threads.
    """
    regions = []

    def serial_share(call):
        regions.clear()
        start = time.perf_counter()
        call()
        seconds = time.perf_counter() - start
        return 1 - _covered(span for spans in regions if len(spans) > 1 for span in spans) / seconds

    modules = [module for name, module in list(sys.modules.items()) if name.startswith("firth.")]
    with ExitStack() as patches:
        for module, scheduler in product(modules, (run, map_ahead)):
            if vars(module).get(name := scheduler.__name__) is scheduler:
                patches.enter_context(patch.object(module, name, _watched(scheduler, regions)))
        yield serial_share


def _watched(scheduler, regions):
    """Wrap a scheduler so that each use adds to ``regions`` a list of its tasks' time spans."""

    def schedule(task, jobs, threads, *args, **options):
        spans = []

        def timed(*job):
            start = time.perf_counter()
            result = task(*job)
            spans.append((start, time.perf_counter()))
            return result

        if threads > 1:
            regions.append(spans)
        return scheduler(timed, jobs, threads, *args, **options)

    return schedule


def _covered(spans):
    """Return the length of the union of spans."""
    total, reached = 0, -math.inf
    for start, stop in sorted(spans):
        total += max(0, stop - max(start, reached))
        reached = max(reached, stop)
    return total
