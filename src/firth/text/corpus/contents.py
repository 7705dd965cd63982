"""What a corpus holds, and the corpora that are made from others without reading any text."""

import hashlib
import json
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from firth.arrays import Array, frozen
from firth.engine.core.checks import check_iterable
from firth.engine.core.columns import Factor, as_list
from firth.engine.core.matrices import offsets_of
from firth.engine.core.rows import Names, joined_names
from firth.engine.count.times import is_duration
from firth.engine.count.tokens import Positions
from firth.errors import Argument, InvalidTypeError, InvalidValueError
from firth.kernels.text.id_mapping import DROP, GAP
from firth.messages import counted, excerpt, excerpts, warn
from firth.text.corpus import numbering
from firth.text.corpus.kept_text import KeptText
from firth.text.corpus.labels import Labels
from firth.text.encode.lexicon import Lexicon, spans_of
from firth.text.encode.phrases import Phrases, merged_words, trimmed
from firth.text.encode.renumbering import Segment, count_words, joined_offsets, take_rows
from firth.text.encode.streams import Encoded
from firth.text.tokenizer.tokenization import Tokenization
from firth.text.vocabulary import Vocabulary, recounted, spell


class Contents(NamedTuple):
    """The parts of a corpus, which fit one another. Nobody else may write to the arrays."""

    tokens: Array
    offsets: Array
    words: Vocabulary
    """It may lack counts, whose cost follows the size of the vocabulary."""
    tokenization: Tokenization
    names: Sequence[Hashable]
    labels: Labels
    text: KeptText | None = None
    selected: bool = False
    """Whether documents were taken out, whose words may still be listed."""
    times: Array | None = None
    """When each token happened, ascending within a document."""
    members: Array | None = None
    """If documents were grouped, the offsets that they had before."""
    cut_from: str | None = None
    """If a pruned vocabulary has since lost the words that were unused, its `digest` before."""

    def digest(self) -> str | None:
        """Identify the words that were counted, or return ``None`` if none was left out."""
        if self.tokenization.vocabulary == "open":
            return None
        return self.cut_from or hashlib.sha256(json.dumps(self.words.words).encode()).hexdigest()

    @property
    def runs(self) -> Array:
        """The offsets of the stretches of unbroken text, which no phrase leaves."""
        return self.offsets if self.members is None else self.members

    def offsets_for(self, window: object) -> Array:
        """Return the offsets at which a window ends. Only ``None`` takes in a whole group."""
        return self.offsets if window is None else self.runs

    def with_ids(self, tokens: Array, runs: Array) -> "Contents":
        """Return the same documents with other tokens, among which the `runs` have moved."""
        if self.members is None:
            return self._replace(tokens=frozen(tokens), offsets=frozen(runs))
        offsets = frozen(runs[self.members.searchsorted(self.offsets)])
        return self._replace(tokens=frozen(tokens), offsets=offsets, members=frozen(runs))

    def times_for(self, window: object) -> Array | None:
        """Return the times, if a window is a span of them and does not count positions."""
        sides = window if isinstance(window, tuple | list) else [window]
        if not any(map(is_duration, sides)):
            is_span = self.times is not None and self.times.dtype.kind in "iuf"
            return self.times if is_span and not isinstance(window, Positions | None) else None
        if self.times is None:
            raise InvalidValueError(
                Argument("window", window),
                " is a span of time, and this corpus has no times; read it with ",
                "Corpus.from_events(..., time=...)",
            )
        return self.times

    def sizes(self) -> Array:
        """Return how many tokens of the text each document has, for rates and totals."""
        if self.tokenization.counts_gaps:
            return np.diff(self.offsets)
        return np.diff(self.offsets - np.flatnonzero(self.tokens < 0).searchsorted(self.offsets))


class Draft(NamedTuple):
    """A corpus whose tokens have still to be written, from some segments that hold its runs."""

    segments: list[Segment]
    contents: Contents

    @classmethod
    def renumbering(cls, contents: Contents, new_ids: Array | None) -> "Draft":
        """Return the draft in which some contents get new ids, those of their ``words``."""
        return cls([Segment(contents.tokens, contents.runs, new_ids)], contents)


def counted_words(contents: Contents, threads: int) -> Vocabulary:
    """Return the words with their counts."""
    tokens, offsets, words, *_ = contents
    if words.counts is not None and words.document_counts is not None:
        return words
    return recounted(words, *count_words(tokens, offsets, len(words), threads))


def selected(contents: Contents, rows: Array, names: Names, threads: int) -> Contents:
    """Return some documents, under the same ids."""
    tokens, offsets = map(frozen, take_rows(contents.tokens, contents.offsets, rows, threads))
    return contents._replace(
        tokens=tokens,
        offsets=offsets,
        words=recounted(contents.words),
        names=names.take(rows),
        labels=contents.labels.take(rows),
        text=contents.text and contents.text.take(rows, threads),
        selected=True,
        times=_times_of(contents, rows),
        members=_members_of(contents, rows),
    )


def grouped(contents: Contents, groups: Factor, threads: int) -> Contents:
    """Return a document for each group, under the same ids."""
    rows = np.argsort(groups.codes, kind="stable")
    firsts = offsets_of(np.bincount(groups.codes.astype(np.int64)))
    tokens, offsets = take_rows(contents.tokens, contents.offsets, rows, threads)
    text = contents.text and contents.text.take(rows, threads)
    members = offsets if contents.members is None else _members_of(contents, rows)
    if (times := _times_of(contents, rows)) is not None:  # then the events of a group interleave
        owners = np.repeat(np.arange(len(firsts) - 1), np.diff(offsets[firsts]))
        order = np.lexsort((times, owners))
        tokens, times, members = tokens[order], frozen(times[order]), None
    return contents._replace(
        times=times,
        members=None if members is None else frozen(members),
        tokens=frozen(tokens),
        offsets=frozen(offsets[firsts]),
        words=recounted(contents.words),
        names=list(groups.values),
        labels=contents.labels.shared_within(groups),
        text=text and KeptText(text.data, text.bounds[firsts]),
    )


def _times_of(contents: Contents, rows: Array) -> Array | None:
    times = contents.times
    return None if times is None else frozen(times[_places(contents.offsets, rows)])


def _members_of(contents: Contents, rows: Array) -> Array | None:
    if (members := contents.members) is None:
        return None
    chosen = _places(members.searchsorted(contents.offsets), rows)
    return frozen(offsets_of(np.diff(members)[chosen]))


def _places(offsets: Array, rows: Array) -> Array:
    """Return the positions that some rows cover, end to end."""
    sizes = np.diff(offsets)[rows]
    places: Array = np.repeat(offsets[rows] - offsets_of(sizes)[:-1], sizes)
    return places + np.arange(len(places))


def pruned(
    contents: Contents, limits: numbering.Limits, keep_positions: bool | None, threads: int
) -> Draft:
    """Leave words out. Those of ``contents`` must have their counts."""
    ids, words, rules = numbering.pruned_by(
        contents.tokenization, contents.words, len(contents.names), limits, keep_positions, threads
    )
    if contents.times is not None:
        kept = np.append(ids, GAP)[contents.tokens] != DROP
        contents = contents._replace(times=frozen(contents.times[kept]))
    return Draft.renumbering(contents._replace(words=words, tokenization=rules, cut_from=None), ids)


def concatenated(parts: Sequence[Contents], for_file: bool, threads: int) -> Draft:
    """Return the documents of several corpora, in order. A file gets no word of any others."""
    if not parts:
        raise InvalidValueError("corpora must hold at least one corpus")
    newest = max(parts, key=lambda part: part.tokenization.revision)
    rules, words = newest.tokenization, recounted(parts[0].words)
    for part in parts:
        rules = rules.joined(part.tokenization, newest.words, part.words, "corpora", positions=True)
    segments = [Segment(part.tokens, part.runs, None) for part in parts]
    lists_others = any(part.selected for part in parts) and rules.vocabulary != "given"
    digests = [part.cut_from for part in parts]
    if any(part.words != words for part in parts) or (for_file and lists_others):
        tables, words = numbering.merged([counted_words(part, threads) for part in parts], threads)
        segments = [old._replace(new_ids=ids) for old, ids in zip(segments, tables, strict=True)]
        rules = rules if rules.vocabulary == "open" else replace(rules, vocabulary="pruned")
        digests = [part.digest() for part in parts]
        _refuse_short_counts(digests, tables, words)
    texts = [part.text for part in parts if part.text is not None]
    if 0 < len(texts) < len(parts):
        warn(
            "only some of the corpora keep their text, so the result has none; read all with ",
            Argument("keep_text", True),
        )
    times = [part.times for part in parts if part.times is not None]
    kinds = {each.dtype.kind if each.dtype.kind in "mM" else "number" for each in times}
    if 0 < len(times) < len(parts) or len(kinds) > 1:
        raise InvalidValueError("corpora must all have dates, all numbers as times, or no times")
    whole = parts[0]._replace(
        times=frozen(np.concatenate(times)) if times else None,
        words=words,
        tokenization=rules,
        names=joined_names([part.names for part in parts]),
        labels=Labels.joined([(part.labels, len(part.names)) for part in parts]),
        text=KeptText.joined(texts) if len(texts) == len(parts) else None,
        selected=any(part.selected for part in parts),
        cut_from=digests[0] if len(set(digests)) == 1 else None,
    )
    if any(part.members is not None for part in parts):
        offsets = joined_offsets(part.offsets for part in parts)
        whole = whole._replace(offsets=offsets, members=joined_offsets(part.runs for part in parts))
    return Draft(segments, whole)


def _refuse_short_counts(
    digests: Sequence[str | None], tables: Sequence[Array], words: Vocabulary
) -> None:
    """Refuse words that one corpus brings, and that another may have had and left out."""
    known = np.ones(len(words), bool)
    for digest in set(digests) - {None}:
        ids = np.concatenate(
            [ids for own, ids in zip(digests, tables, strict=True) if own == digest]
        )
        known &= np.bincount(ids[ids >= 0], minlength=len(words)) > 0
    if len(short := np.flatnonzero(~known)):
        raise InvalidValueError(
            "one of the corpora was pruned or given a vocabulary, so the counts of "
            f"{counted(len(short), 'word')} could be too low: {excerpts(spell(words, short[:8]))}. "
            "Join the corpora first and then prune, or read the others with that one's ",
            Argument("vocabulary"),
        )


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
    contents = contents._replace(words=words, tokenization=rules, cut_from=None)
    return Draft.renumbering(contents, new_ids)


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
