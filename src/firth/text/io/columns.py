"""Former spellings."""

from firth.text.io.options import ColumnKey as Column
from firth.text.io.options import NameOrPosition

__all__ = ["Column", "NameOrPosition"]
