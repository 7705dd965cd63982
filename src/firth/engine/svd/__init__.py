"""Weights to dense vectors."""
