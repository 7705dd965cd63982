"""Run one recipe, as a helper to another process."""

import gc
import sys

from firth.kernels.compiler.interpreter import stop_interpreting
from firth.warmup.compiling import RECIPES

if __name__ == "__main__":
    gc.disable()  # saves a tenth of the time, and this process is about to end
    stop_interpreting()
    RECIPES[sys.argv[1]]()
