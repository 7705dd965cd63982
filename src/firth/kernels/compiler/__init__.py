"""How kernels run: as Python or as machine code. All use of Numba's internals is here.

- To write a kernel: `jit` has the decorators, `instructions` what Numba lacks, and
  `processor` the facts that they depend on.
- To run it as Python: `interpreter`, with its `scalars`.
- To compile it: `native`, with its `pipeline`, `numba_types` and `notice`. Numba is not imported
  until `native` is.
- To keep it: `cache` and `cache_folders`, which other processes may fill from `elsewhere`.
"""
