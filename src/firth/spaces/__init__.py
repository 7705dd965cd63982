"""Words and documents by name."""
