"""Strings to word ids."""
