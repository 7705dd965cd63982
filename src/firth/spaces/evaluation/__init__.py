"""Score word vectors against people's judgments."""
