"""Work out what a corpus becomes when its phrases are merged."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from firth.arrays import Array
from firth.engine.core.checks import check_iterable
from firth.errors import Argument, InvalidTypeError, InvalidValueError
from firth.messages import excerpt
from firth.text.corpus.corpus_data import CorpusData, Parts, metadata_of, words_of
from firth.text.encode import numbering
from firth.text.encode.lexicon import Lexicon, spans_of
from firth.text.encode.phrases import Phrases, merged_words
from firth.text.encode.renumbering import Segment, join
from firth.text.encode.streams import Encoded
from firth.text.tokenizer.tokenizer import analyzer_of, with_phrases


def plan_merge(
    corpus: CorpusData, pairs: Iterable[str | Sequence[Any]], threads: int
) -> tuple[Array, Array, Parts]:
    """Return the final tokens and offsets, and all else that the new corpus holds."""
    tokenizer, metadata = corpus.tokenizer, metadata_of(corpus)
    if tokenizer is not None and analyzer_of(tokenizer).makes_ngrams:
        raise InvalidValueError(
            "phrases are made of words, so they cannot go with ",
            Argument("ngrams"),
            " or characters",
        )
    phrases, lexicon = _checked(corpus, pairs), Lexicon(len(words_of(corpus)))
    lexicon.add(spans_of(words_of(corpus).words))
    tokens, offsets = phrases.merged_ids(corpus.tokens, corpus.offsets, lexicon, threads)
    new_ids, words = numbering.of_encoded(Encoded(tokens, offsets, lexicon), None, True, threads)
    if tokenizer is None:
        metadata = metadata._replace(phrases=(*metadata.phrases, phrases))
    elif phrases.listed:
        tokenizer = with_phrases(tokenizer, (*tokenizer.phrases, phrases))
    parts = Parts([], words, corpus.names, tokenizer, metadata)
    return *join([Segment(tokens, offsets, new_ids)], threads), parts


def _checked(corpus: CorpusData, pairs: Iterable[str | Sequence[Any]]) -> Phrases:
    """Spell each phrase in the words of a corpus."""
    check_iterable("pairs", pairs, "phrases")
    known, tokenizer = words_of(corpus), corpus.tokenizer
    earlier = metadata_of(corpus).phrases if tokenizer is None else tokenizer.phrases
    split = str.split if tokenizer is None else replace(analyzer_of(tokenizer), phrases=()).features

    def words_in(given: Any) -> tuple[str, ...]:
        if hasattr(given, "second") and isinstance(given.second, str):  # from `collocations`
            return given.first, given.second
        if isinstance(given, str):
            return tuple(merged_words(earlier, split(given)))
        if not (isinstance(given, tuple | list) and all(isinstance(part, str) for part in given)):
            raise InvalidTypeError(
                f"pairs must hold strings, or tuples of words, not {excerpt(given)}"
            )
        if all(map(known.__contains__, given)):
            return tuple(given)
        return tuple(word for part in given for word in ([part] if part in known else split(part)))

    listed = set()
    for given in pairs:
        if len(phrase := words_in(given)) >= 2:
            listed.add(phrase)
        elif not (isinstance(given, str) and len(split(given)) >= 2):  # unless merged already
            raise InvalidValueError(
                f"a phrase needs two words that the corpus keeps, but {excerpt(given)} has "
                f"{len(phrase)}; write the words of each phrase in one string or one tuple"
            )
    return Phrases(frozenset(listed))
