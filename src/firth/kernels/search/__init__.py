"""Kernels that find the rows with the highest scores."""
