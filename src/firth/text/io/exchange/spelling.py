"""Words as other tools' files hold them, where a space ends a word and nothing can be quoted."""

import re
from collections.abc import Sequence

from firth.errors import InvalidValueError

_SEPARATOR = re.compile(r"[\s\0]", re.ASCII)


def unbroken(words: Sequence[str]) -> list[bytes]:
    """Return distinct words in UTF-8, with ``_`` for each ASCII white space or NUL."""
    originals: dict[bytes, str] = {}
    for word in words:
        try:
            spelled = _SEPARATOR.sub("_", word).encode()
        except UnicodeEncodeError:
            raise InvalidValueError(f"the word {word!r} is not valid Unicode; rename it") from None
        if not spelled:
            raise InvalidValueError("the empty word cannot be written in this format; rename it")
        if (other := originals.setdefault(spelled, word)) != word:
            raise InvalidValueError(
                f"this format allows no spaces in a word, so {other!r} and {word!r} would both be "
                f"written as {spelled.decode()!r}; rename one"
            )
    return list(originals)
