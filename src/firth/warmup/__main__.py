"""Run the recipes that standard input names, for another process, and answer each with a line."""

import sys

from firth.kernels.compiler.interpreter import stop_interpreting
from firth.warmup.compiling import RECIPES

if __name__ == "__main__":
    stop_interpreting()
    for name in sys.stdin:
        RECIPES[name.strip()]()
        print(flush=True)
