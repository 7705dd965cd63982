"""How kernels run: as Python or as machine code. All use of Numba's internals is here.

`jit` has the decorators, and `intrinsics`, `simd`, `lanes`, `masks`, `transposition` and
`references` the instructions that kernels are written with. Behind them, `interpreter` runs a
kernel as Python, and `native` compiles it. Numba is not imported until `native` is.
"""
