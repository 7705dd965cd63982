"""What the counts of a corpus say about its words."""
