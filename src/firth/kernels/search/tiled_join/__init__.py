"""What the tiled joins share: tiles, heads and tails, and the lists of candidates."""
