"""Make one word of each phrase in a corpus."""

from collections.abc import Iterable, Sequence
from typing import Any

from firth.engine.core.checks import check_iterable
from firth.engine.core.columns import as_list
from firth.errors import Argument, InvalidTypeError, InvalidValueError
from firth.messages import excerpt
from firth.text.corpus import numbering
from firth.text.corpus.contents import Contents, Draft
from firth.text.encode.lexicon import Lexicon, spans_of
from firth.text.encode.phrases import Phrases, merged_words, trimmed
from firth.text.encode.streams import Encoded


def merged(contents: Contents, pairs: Iterable[str | Sequence[Any]], threads: int) -> Draft:
    """Return the corpus with the phrases merged, and with rules that merge them in queries too."""
    rules = contents.tokenization
    if rules.analyzer is not None and rules.analyzer.makes_ngrams:
        raise InvalidValueError(
            "phrases are made of words, so they cannot go with ",
            Argument("ngrams"),
            " or characters",
        )
    if contents.times is not None:
        raise InvalidValueError("a phrase would have no one time; read the events without time")
    check_iterable("pairs", pairs, "phrases")
    listed = as_list(pairs)
    phrases = Phrases(frozenset(filter(None, (_phrase(contents, given) for given in listed))))
    lexicon = Lexicon(len(contents.words))
    lexicon.add(spans_of(contents.words.words))
    tokens, runs = phrases.merged_ids(contents.tokens, contents.runs, lexicon, threads)
    contents = contents.with_ids(tokens, runs)
    encoded = Encoded(tokens, contents.offsets, lexicon)
    new_ids, words = numbering.of_encoded(encoded, None, True, threads)
    rules = rules.merging(phrases) if phrases.listed else rules
    return Draft.renumbering(contents._replace(words=words, tokenization=rules), new_ids)


def _phrase(contents: Contents, given: Any) -> tuple[str, ...]:
    """Spell a phrase as the corpus has it, or return ``()`` if it is merged already."""
    rules, known = contents.tokenization, contents.words
    if hasattr(given, "second") and isinstance(given.second, str):  # from `collocations`
        return given.first, given.second
    split = str.split if rules.analyzer is None else rules.analyzer.unmerged
    if isinstance(given, str):
        words = split(given)
    elif isinstance(given, tuple | list) and all(isinstance(part, str) for part in given):
        words = [word for part in given for word in ([part] if part in known else split(part))]
    else:
        raise InvalidTypeError(f"pairs must hold strings, or tuples of words, not {excerpt(given)}")
    if (size := sum(map(bool, words))) < 2:
        raise InvalidValueError(
            f"a phrase needs two words that the corpus keeps, but {excerpt(given)} has "
            f"{size}; write the words of each phrase in one string or one tuple"
        )
    words = trimmed(words) if rules.gaps else list(filter(None, words))
    if isinstance(given, str):
        words = merged_words((rules.analyzer or rules).phrases, words)
    if "" in words and rules.vocabulary != "open":
        raise InvalidValueError(
            f"{excerpt(given)} holds a stop word, whose gap cannot be told from those of the other "
            "words that this corpus has left out; merge phrases before you prune"
        )
    return tuple(words) if len(words) > 1 else ()
