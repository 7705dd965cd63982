"""Kernels that turn word ids into rows of counts."""
