"""Numba kernels: serial, without the GIL, on arrays and scalars that the caller has checked."""
