"""Find words and phrases in a corpus, to count them or to show them in context."""
