"""Exact cosine search."""

from firth.engine.search.searches import CosineIndex, DotIndex, cosine_pairs, cosine_topk

__all__ = ["CosineIndex", "DotIndex", "cosine_pairs", "cosine_topk"]
