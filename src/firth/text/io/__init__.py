"""Files and tables to strings."""
