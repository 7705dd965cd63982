"""Kernels for the singular value decomposition."""
