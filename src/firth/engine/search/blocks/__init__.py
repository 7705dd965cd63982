"""Search past memory, or on a cluster: block against block."""
