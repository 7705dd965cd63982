"""Find the rows and columns of a space by name."""

import unicodedata
from collections.abc import Sequence

from firth.results.ranking import Name
from firth.text.encode.phrases import Phrases, query_words
from firth.text.name_lookup import Labels
from firth.text.tokenizer.tokenizer import Tokenizer, normal_forms


class WordLabels(Labels):
    """Words, which are looked up as they are, and then as a tokenizer spells them, or lowered."""

    def __init__(
        self,
        names: Sequence[Name],
        noun: str,
        tokenizer: Tokenizer | None,
        phrases: Sequence[Phrases] = (),
    ) -> None:
        super().__init__(names, noun)
        self._tokenizer, self._phrases = tokenizer, phrases

    def find(self, name: Name) -> int | None:
        position = super().find(name)
        if position is not None or not isinstance(name, str):
            return position
        if self._tokenizer is None:  # no rule says that "C++" is "c"
            lowered = unicodedata.normalize("NFC", name.lower())
            for typed in (name, lowered) if self._phrases else ():
                if len(words := query_words(self._phrases, typed)) == 1 and words != [typed]:
                    return super().find(words[0])
            return super().find(lowered)
        return super().find(
            " ".join(filter(None, normal_forms(self._tokenizer, name)))
        )  # or an n-gram
