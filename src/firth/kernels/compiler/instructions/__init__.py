"""Machine instructions for kernels, each with a twin that does the same in Python."""
