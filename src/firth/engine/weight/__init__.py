"""Counts to weights.

`fitted` says what a weighting is, and `schemes` holds one class for each. `weighting` and
`association` are the public functions over them, and `transform` runs them over a matrix.
"""
