"""firth against its peers: docs/benchmarks.md gives the commands and the method."""
