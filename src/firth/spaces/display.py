"""Moved to firth.text.display."""

from firth.text.display import as_text as as_text
from firth.text.display import printable as printable
