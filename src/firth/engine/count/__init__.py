"""Word ids to counts."""
