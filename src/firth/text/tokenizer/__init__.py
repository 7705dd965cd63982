"""The rules that turn a text into words."""
