"""Find the rows and columns of a space by name."""

import unicodedata
from collections.abc import Callable, Sequence

from firth.text.encode.phrases import Phrases, query_words
from firth.text.tokenizer.tokenizer import Tokenizer, normal_forms


def respelling(
    tokenizer: Tokenizer | None, phrases: Sequence[Phrases] = ()
) -> Callable[[str], str]:
    """Return what spells a word as a tokenizer does, or without one in lower case."""

    def respell(name: str) -> str:
        if tokenizer is not None:
            return " ".join(filter(None, normal_forms(tokenizer, name)))
        lowered = unicodedata.normalize("NFC", name.lower())
        for typed in (name, lowered) if phrases else ():
            if len(words := query_words(phrases, typed)) == 1 and words != [typed]:
                return str(words[0])
        return lowered

    return respell
