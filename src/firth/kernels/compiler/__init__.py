"""JIT options, the cache, SIMD types and intrinsics: all use of Numba's internals."""
