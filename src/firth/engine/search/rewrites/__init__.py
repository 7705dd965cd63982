"""What shrinks a request before an algorithm is chosen for it."""
