"""Weights to dense vectors."""

from firth.engine.svd.randomized import svd

__all__ = ["svd"]  # released pickles name this path
