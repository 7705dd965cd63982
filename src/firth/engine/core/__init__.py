"""What every stage shares: checks, matrices, threads and memory limits."""
