"""The commands: a module for each heading of the help."""
