"""How text became tokens. Whatever reads more text for a model, or compares two, goes by this."""

import re
import unicodedata
from collections.abc import Container, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from importlib import metadata
from typing import Any, Literal, Self, TypeAlias, get_args

import numpy as np

from firth.engine.core.checks import choice, flag
from firth.engine.core.columns import as_list
from firth.engine.core.rows import Names
from firth.errors import Argument, InvalidValueError
from firth.formats.archive import Reader, Writer
from firth.messages import excerpt, warn
from firth.pickling import State
from firth.text.encode.analyzer import Analyzer
from firth.text.encode.phrases import Phrases, as_lists, merged_words
from firth.text.tokenizer.saved import read_tokenizer, saved_settings
from firth.text.tokenizer.tokenizer import Tokenizer, restored, with_phrases
from firth.text.vocabulary import UNUSED, Vocabulary

Closure: TypeAlias = Literal["open", "pruned", "given"]

# For queries where there is no tokenizer. Revision 2 keeps the underscores that tokens may have.
_CASED, _LOWERED = (
    restored(revision=2, stopwords=(), ngrams=(1, 1), lowercase=each) for each in (False, True)
)
_LONE_UNDERSCORE = re.compile(r"(?<!\w)_(?!_)|(?<!_)_(?!\w)")


@dataclass(frozen=True)
class Tokenization:
    """The rules by which the documents of a corpus or a space were read.

    Attributes:
        tokenizer: What split them, or ``None`` if they came as tokens.
        gaps: Whether stop words, and words outside a given vocabulary, left gaps.
        keep_positions: Whether gaps were asked for, so that even vectors may not close them.
        vocabulary: Whether words were left out, by pruning or since the vocabulary was given.
        token_phrases: What has been merged, if there is no tokenizer to know it.
        counts_gaps: Whether gaps are shown, and add to the size of the text. Before version 3 of
            the format they did not.
        integers: Whether the words are the digits of integers, which may stand for them.
        versions: Those of the stemmer and of Unicode, if the documents were read before loading.
    """

    tokenizer: Tokenizer | None = None
    gaps: bool = True
    keep_positions: bool = False
    vocabulary: Closure = "open"
    token_phrases: tuple[Phrases, ...] = ()
    counts_gaps: bool = True
    integers: bool = False
    versions: dict[str, str] = field(default_factory=dict, compare=False)

    @property
    def keep_positions_option(self) -> bool | None:
        """The ``keep_positions`` argument that reads more text in the same way."""
        return self.gaps and (self.keep_positions or None)

    @property
    def phrases(self) -> tuple[Phrases, ...]:
        """What each call of `Corpus.merge_phrases` has merged."""
        return self.token_phrases if self.tokenizer is None else self.tokenizer.phrases

    @cached_property
    def analyzer(self) -> Analyzer | None:
        """The steps from a text to its tokens."""
        if self.tokenizer is None:
            return None
        steps = self.tokenizer.steps
        return steps.with_gaps(self.gaps and (steps.gaps or not steps.makes_ngrams))

    def check_window(self, window: object) -> None:
        """Refuse to report a window's counts where n-grams do not stand as in the text.

        A corpus from before version 3 of the format answers as it did.
        """
        steps = self.analyzer
        if window is None or steps is None or not self.counts_gaps:
            return
        least, most = steps.ngrams
        if least < most or (most > 1 and steps.stop_list and steps.gaps and not steps.by_character):
            raise InvalidValueError(
                "a window would join n-grams that never meet, since those of ",
                Argument("ngrams", steps.ngrams),
                " stand by size" if least < most else " leave no gap at a stop word",
                "; read single words, and merge the phrases among them",
            )

    def merging(self, phrases: Phrases) -> Self:
        """Return the rules with one more round of phrases."""
        if self.tokenizer is None:
            return replace(self, token_phrases=(*self.phrases, phrases))
        return replace(self, tokenizer=with_phrases(self.tokenizer, (*self.phrases, phrases)))

    def features(self, text: Any, known: Container[str], *, lower: bool = True) -> Any:
        """Return the tokens of one query, without gaps.

        Without a tokenizer, a query is a list of tokens, or a text that is cut at white space. Its
        pieces that are not ``known``, unlike ``C++``, are split further and with ``lower`` lowered.
        A query of another kind then comes back as it is, for the caller to refuse.
        """
        if self.analyzer is not None:
            return self.analyzer.features(text)
        text = text.as_py() if hasattr(text, "as_py") else text  # Arrow's scalar
        if isinstance(text, Iterable) and not isinstance(text, str | bytes | Mapping):
            text = self.listed(text)
        if isinstance(text, str):
            pieces, text = merged_words(self.phrases, text.split()), []
            for piece in pieces:
                if piece in known or piece.lower() in known:
                    text.append(piece if piece in known else piece.lower())
                    continue
                for word, lowered in zip(_CASED(piece), _LOWERED(piece), strict=True):
                    stays = word in known or not (lower or lowered in known)
                    text.append(word if stays else lowered)
        return merged_words(self.phrases, text) if isinstance(text, list) else text

    def listed(self, words: Iterable[Any]) -> list[Any]:
        """Return some words as a list, with digits for the integers that stand for words."""
        if not self.integers:
            return as_list(words)
        return [
            str(each) if isinstance(each, int | np.integer) else each for each in as_list(words)
        ]

    def spelling(self, typed: str) -> str:
        """Return a word, a phrase or an n-gram that was typed as a vocabulary would hold it."""
        if self.analyzer is not None:
            return " ".join(filter(None, self.analyzer.words(typed)))
        lowered = unicodedata.normalize("NFC", typed.lower())  # no rule says that "C++" is "c"
        for words in map(str.split, (typed, lowered)):
            if len(words) > 1 and len(merged := merged_words(self.phrases, words)) == 1:
                return merged[0]
        return lowered

    def names(self, words: Sequence[Hashable], noun: str) -> Names:
        """Return what finds some words, however they are typed."""
        return Names(words, noun, self.spelling, numerals=self.integers)

    def joined(
        self,
        other: "Tokenization",
        words: Vocabulary,
        other_words: Vocabulary,
        what: str,
        *,
        positions: bool = False,
    ) -> "Tokenization":
        """Return the rules that hold for two sets of documents, or raise if there are none.

        Of two revisions the later one holds, if the words of the other obey it. Gaps must agree
        where they change the tokens or, with ``positions``, their distances.
        """
        older, newer, old_words = self, other, words
        if self.revision > other.revision:
            older, newer, old_words = other, self, other_words
        first, second = self.tokenizer, other.tokenizer
        stems = newer.tokenizer is not None and newer.tokenizer.stemmer is not None
        if (first != second and (stems or (first and second))) or older.phrases != newer.phrases:
            one, two = (
                each.tokenizer or "lists of tokens" + "".join(f" with {p}" for p in each.phrases)
                for each in (self, other)
            )
            raise InvalidValueError(f"{what} must share a tokenizer, but use {one} and {two}")
        if (reason := newer._disobeyed(older, old_words)) is not None:
            raise InvalidValueError(
                f"{what} were read by different rules for tokens: {reason}. Read both with one "
                "tokenizer, such as the .tokenizer of the older, or read the older again"
            )
        sides = [each for each in (self, other) if each.drops_words]
        shapes_tokens = newer.analyzer is not None and newer.analyzer.makes_ngrams
        gaps = {each.analyzer.gaps if each.analyzer else each.gaps for each in sides}
        if len(gaps) > 1 and (positions or shapes_tokens or newer.phrases):
            raise InvalidValueError(
                f"of {what}, one keeps a gap for each word that is left out, and the other closes "
                "up. Read the latter again, or read the former with ",
                Argument("keep_positions", False),
            )
        return replace(
            newer,
            gaps=all(each.gaps for each in sides or (self, other)),
            keep_positions=self.keep_positions or other.keep_positions,
            vocabulary=max(
                self.vocabulary, other.vocabulary, key=("open", "given", "pruned").index
            ),
            counts_gaps=self.counts_gaps or other.counts_gaps,
            integers=self.integers and other.integers,
            versions=other.versions | self.versions,
        )

    @property
    def revision(self) -> int:
        return 0 if self.tokenizer is None else self.tokenizer.revision

    @property
    def drops_words(self) -> bool:
        tokenizer = self.tokenizer
        return bool(tokenizer.stopwords or callable(tokenizer.stemmer)) if tokenizer else False

    def _disobeyed(self, older: "Tokenization", words: Vocabulary) -> str | None:
        """Say why these rules could not find all the documents that older ones have read."""
        tokenizer, revision = self.tokenizer, older.revision
        if tokenizer is None or revision == self.revision:
            return None
        if revision == 1 and tokenizer.pattern is not None:
            return "under the older, a pattern meets the text as it was written"
        if revision == 0 and tokenizer.steps.makes_ngrams:
            return "one holds n-grams, and the other came as tokens"
        steps = replace(tokenizer.steps, stem=None, stop_list=frozenset())
        scans = tokenizer.pattern is None and tokenizer.split is None
        for word in words:
            if revision == 0:
                obeys = " ".join(tokenizer.steps.unmerged(word)) == word
            else:
                obeys = not (scans and "_" in word and _LONE_UNDERSCORE.search(word))
                if revision == 1 and not word.isascii():
                    obeys &= " ".join(steps.unmerged(word)) == word.strip()
            if not (obeys or word.startswith(UNUSED)):
                return f"one holds {excerpt(word)}, which the other's tokenizer never gives"
        return None

    def manifest(self, file: Writer) -> State:
        """Return the keys that a manifest has for these rules."""
        rules = {
            "gaps": self.gaps,
            "keep_positions": self.keep_positions,
            "vocabulary": self.vocabulary,
            "phrases": as_lists(self.token_phrases),
            "counts_gaps": self.counts_gaps,
            "integers": self.integers,
            "versions": _versions(self.tokenizer) | self.versions,
        }
        return {"tokenizer": saved_settings(self.tokenizer, file), "tokenization": rules}

    @classmethod
    def read(cls, file: Reader) -> Self:
        """Return the rules of a saved model, and warn if this installation cannot follow them."""
        tokenizer = read_tokenizer(file)
        with file.checking():
            saved = file.manifest["tokenization"] if file.version > 2 else _before_version_3(file)
            versions = {str(name): str(then) for name, then in dict(saved["versions"]).items()}
            rules = cls(
                tokenizer,
                flag("gaps", saved["gaps"]),
                flag("keep_positions", saved["keep_positions"]),
                choice("vocabulary", saved["vocabulary"], get_args(Closure)),
                Phrases.restored(saved["phrases"]),
                flag("counts_gaps", saved["counts_gaps"]),
                flag("integers", saved["integers"]),
                versions,
            )
        for name, now in _versions(tokenizer).items():
            if versions.get(name, now) != now:
                warn(
                    f"{file.label} was made under {name} {versions[name]}, and this is {now}. A "
                    "query misses the words that the two treat differently, until the model is "
                    "made again"
                )
        return rules


def gap_rules(keep_positions: bool | None) -> tuple[bool, bool]:
    """Check a ``keep_positions`` argument: do words leave gaps, and was that asked for?"""
    asked = keep_positions is not None and flag("keep_positions", keep_positions)
    return keep_positions is None or asked, asked


def _versions(tokenizer: Tokenizer | None) -> dict[str, str]:
    """Return the installed versions of what a tokenizer's words depend on."""
    if tokenizer is None:
        return {}
    versions = {"Unicode": unicodedata.unidata_version}
    if isinstance(tokenizer.stemmer, str):
        versions["PyStemmer"] = _stemmer_version()
    return versions


@cache  # it is read from the disk, which would take most of the time of a small pickle
def _stemmer_version() -> str:
    return metadata.version("PyStemmer")


def _before_version_3(file: Reader) -> State:
    """Return what versions 1 and 2 kept in other places, or did not keep."""
    saved = file.json("metadata") if "metadata.json" in file else file.manifest.get("settings", {})
    gaps = bool(saved.get("stop_gaps"))
    return {
        "gaps": gaps,
        "keep_positions": gaps,
        "vocabulary": "pruned" if saved.get("closed_vocabulary") else "open",
        "phrases": saved.get("phrases", ()),
        "counts_gaps": False,
        "integers": False,
        "versions": {},
    }
