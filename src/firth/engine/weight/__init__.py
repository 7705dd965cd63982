"""Counts to weights."""
