"""Compile kernels before they are needed, by running recipes: small jobs that reach them all."""
