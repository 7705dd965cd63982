"""Documents, known by the terms they use."""
