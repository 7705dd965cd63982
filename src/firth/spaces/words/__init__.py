"""Words, known by their contexts."""
