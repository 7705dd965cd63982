"""Kernels that turn UTF-8 bytes into word ids."""
