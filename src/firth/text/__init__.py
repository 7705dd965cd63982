"""Strings to ids: the tokenizer, vocabularies, corpora and file readers."""
