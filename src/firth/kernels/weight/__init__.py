"""Kernels that turn counts into weights."""
