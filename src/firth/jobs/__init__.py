"""Whole jobs on data, each a short composition of the layers below."""
