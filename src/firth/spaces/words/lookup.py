"""Find the words of a space, and say why one is missing."""

from firth.engine.core.rows import Name, Names
from firth.messages import counted, excerpt
from firth.spaces.words.settings import WordSettings
from firth.text.tokenizer.tokenization import Tokenization
from firth.text.vocabulary import Vocabulary


class WordNames(Names):
    """Words, which are looked up as they are, and then as the tokenizer spells them."""

    def __init__(self, words: Vocabulary, rules: Tokenization, settings: WordSettings) -> None:
        super().__init__(words.words, "word", rules.spelling, numerals=rules.integers)
        self._rules, self._settings = rules, settings

    def unknown(self, name: Name) -> str:
        """Say what left a word out, where that is known, and else offer close spellings."""
        name = str(name) if self._rules.integers and type(name) is int else name
        if not isinstance(name, str):
            return super().unknown(name)
        rules, settings, start = self._rules, self._settings, f"unknown word {excerpt(name)}"
        if rules.tokenizer is not None and name.lower() in rules.tokenizer.stopwords:
            return f"{start}: it is one of the tokenizer's stopwords"
        limits = [
            f"{limit}={value}"
            for limit, value in (("min_count", settings.min_count), ("max_size", settings.max_size))
            if value is not None
        ]
        if (words := settings.corpus_words) is not None and words.counts is not None:
            found = words.ids.get(name, words.ids.get(rules.spelling(name)))
            if found is not None and (count := int(words.counts[found])):
                limit = limits[0 if count < (settings.min_count or 0) else -1]
                return f"{start}: it occurs only {counted(count, 'time')}, so {limit} left it out"
            limits = []
        limits += ["pruning"] * (rules.vocabulary == "pruned")
        reason = f" (rare words were left out by {' and '.join(limits)})" if limits else ""
        return super().unknown(name).replace(start, start + reason, 1)
