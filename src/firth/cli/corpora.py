"""Make a corpus of the files that a command names."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from itertools import chain, groupby
from pathlib import Path
from typing import Annotated, Any, Literal, TypedDict, Unpack

import typer

import firth
from firth.cli import options
from firth.cli.app import flag, option, refuse
from firth.cli.filters import conditions, matching
from firth.cli.options import PruningOptions, Threads, label_option
from firth.cli.sites import IN_MEMORY, Site
from firth.cli.terminal import stage
from firth.cli.texts import Kept, TextSource, is_saved
from firth.errors import InvalidValueError

_splitting = partial(option, rich_help_panel="Splitting words")


def _sizes(text: str) -> tuple[int, int]:
    """Parse ``1,2``, or ``3`` for ``3,3``."""
    sizes = [int(size) if size.strip().isdecimal() else 0 for size in text.split(",")]
    if len(sizes) > 2 or not 1 <= sizes[0] <= sizes[-1]:
        raise typer.BadParameter(
            f"{text!r} is not a whole number of at least 1, or two such as 1,2, the smaller first"
        )
    return sizes[0], sizes[-1]


class TokenizerOptions(TypedDict, total=False):
    """The arguments of `Tokenizer`."""

    lowercase: Annotated[
        bool,
        _splitting("Ignore letter case.", "--lowercase/--no-lowercase", show_default="lowercase"),
    ]
    strip_accents: Annotated[bool, _splitting("Take accents and vowel points off letters.")]
    joiners: Annotated[
        str, _splitting("""Characters to keep inside words, such as "'-".""", metavar="CHARS")
    ]
    stopwords: Annotated[
        Any,
        _splitting(
            "Words to leave out: a file, or a language such as english.", metavar="FILE|NAME"
        ),
    ]
    stemmer: Annotated[str, _splitting("Cut words to their stems in a language, such as german.")]
    pattern: Annotated[
        str, _splitting("A regular expression whose matches are the words.", metavar="REGEX")
    ]
    analyzer: Annotated[
        Literal["word", "char"],
        _splitting("What --ngrams counts: word or char.", show_default="word"),
    ]
    ngrams: Annotated[
        Any, _splitting("The sizes of n-grams, such as 3 or 1,2.", metavar="N[,N]", parser=_sizes)
    ]


@dataclass
class CorpusSource:
    """The options for reading files and splitting them into words."""

    text: TextSource
    splitting: TokenizerOptions
    threads: Threads = None

    @property
    def given(self) -> list[str]:
        """The options that the user set."""
        lists = ["list_encoding"] if self.text.list_encoding else []
        return [*self.text.reading, *self.splitting, *lists]

    def corpora(
        self,
        sides: list[list[str]],
        kept: Kept,
        site: Site = IN_MEMORY,
        like: "firth.DocumentSpace | None" = None,
        may_be_empty: bool = False,
    ) -> list["firth.Corpus"]:
        """Join each list of files into a corpus. Text is split as any saved corpus or model was."""
        saved = {name: site.load(name, self.threads) for name in filter(is_saved, chain(*sides))}
        if saved.keys() == set(chain(*sides)):
            unused = filter(kept.get, ["label_columns", "keep_text"])
            refuse([*self.text.reading, *unused], "has no effect on a saved corpus")
        tokenizer = self._tokenizer(saved) if like is None else like.tokenizer
        kept = _kept_beside(kept, saved, like)
        labels = [
            label for old in (*saved.values(), like) if old is not None for label in old.labels
        ]
        self.text.check_lists()

        def joined(files: list[str]) -> "firth.Corpus":
            parts: list[firth.Corpus] = []
            for names in (list(run) for _, run in groupby(files, saved.__contains__)):
                if names[0] in saved:
                    parts += map(saved.__getitem__, names)
                    continue
                columns = kept.get("label_columns") or self.text.columns_among(labels, names)
                own = kept | {"label_columns": columns}
                with stage("Reading", self.threads) as work:
                    parts.append(site.read(names, self.text.reading, own, tokenizer, work))
            if len(parts) > 1:
                with site.scratch() as to:
                    parts = [firth.Corpus.concat(parts, to=to, threads=self.threads)]
            if not (len(parts[0].vocabulary) or may_be_empty):
                raise InvalidValueError(f"found no words in {title(files)}")
            return parts[0]

        return list(map(joined, sides))

    def _tokenizer(self, saved: dict[str, "firth.Corpus"]) -> "firth.Tokenizer | None":
        given = self.splitting.copy()
        if "stopwords" in given:
            given["stopwords"] = self._stop_words(given["stopwords"])
        tokenizer = firth.Tokenizer(**given) if given else None  # tagged files take none
        for name, corpus in saved.items():
            if given and corpus.tokenizer != tokenizer:
                raise InvalidValueError(
                    f"{name} is already split into words, in another way; "
                    f"leave out {', '.join(map(flag, given))}, or start from the text"
                )
        return next((corpus.tokenizer for corpus in saved.values() if corpus.tokenizer), tokenizer)

    def _stop_words(self, name: str) -> str | list[str]:
        """Return a language, or the lines of a file for `Tokenizer` to make sense of."""
        from firth.text.tokenizer.languages import STOP_LISTS

        if name != "-" and not Path(name).exists() and name.isalpha():
            if name.lower() not in STOP_LISTS:
                raise InvalidValueError(
                    f"--stopwords {name} is neither a file nor one of {', '.join(STOP_LISTS)}"
                )
            return name
        if is_saved(name):
            return self.text.words(name)
        return [f"{line}\n" for line in self.text.lines(name)]


@dataclass
class Subset:
    """Files, and the calls of `select`, `merge_phrases` and `group` on their corpus."""

    files: options.Files
    source: CorpusSource
    label_columns: options.LabelColumns = None
    where: options.Where = None
    phrases: Annotated[
        str | None,
        label_option("Merge these: one a line, or from 'firth collocations'.", metavar="FILE"),
    ] = None
    group: Annotated[
        str | None, label_option("Join the documents that share this label.", metavar="LABEL")
    ] = None
    threads: Threads = None

    @property
    def inputs(self) -> list[str | None]:
        """All the files that are read."""
        return [*self.files, self.source.splitting.get("stopwords"), self.phrases]

    @property
    def local_only(self) -> dict[str, object]:
        """The options that a corpus on a cluster has no call for."""
        names = "label_columns", "where", "phrases", "group"
        return {flag(name): getattr(self, name) for name in names}

    def corpora(
        self,
        labels: Iterable[str | None] | None = (),
        others: list[str] | None = None,
        site: Site = IN_MEMORY,
        **kept: Unpack[Kept],
    ) -> list["firth.Corpus"]:
        """Read the files, and any others as a second corpus.

        ``labels`` are those that the command itself looks at, or ``None`` if it keeps them all.
        """
        needed = [*conditions(self.where), self.group, *(labels or ())]
        if labels is not None and self.label_columns and not any(needed):
            raise typer.BadParameter("--label-columns has no effect unless an option names a label")
        sides, text = [self.files, others] if others else [self.files], self.source.text
        has_saved = any(map(is_saved, [*self.files, *(others or ())]))  # whose labels these may be
        kept["label_columns"] = text.columns(self.label_columns, () if has_saved else needed)
        phrases = None if self.phrases is None else text.phrases(self.phrases)

        def refined(corpus: "firth.Corpus") -> "firth.Corpus":
            if self.where:
                corpus = corpus.select(matching(corpus, self.where), threads=self.threads)
            if phrases is not None:
                corpus = corpus.merge_phrases(phrases, threads=self.threads)
            return corpus if self.group is None else corpus.group(self.group, threads=self.threads)

        return list(map(refined, self.source.corpora(sides, kept, site)))


@dataclass
class Pruning:
    """The call of `Corpus.prune`."""

    limits: PruningOptions
    keep_positions: options.KeepPositions = None
    threads: Threads = None

    def __call__(self, corpus: "firth.Corpus", site: Site) -> "firth.Corpus":
        """Return the corpus without the words that the options leave out."""
        if not self.limits:
            return corpus
        corpus = site.prune(corpus, self.limits, self.keep_positions, self.threads)
        if not len(corpus.vocabulary):
            limits = " ".join(f"{flag(name)} {value}" for name, value in self.limits.items())
            raise InvalidValueError(f"no word is left by {limits}")
        return corpus


def _kept_beside(
    kept: Kept, saved: dict[str, "firth.Corpus"], like: "firth.DocumentSpace | None"
) -> Kept:
    """Let new text keep what the saved text keeps, which would else be lost or not fit."""
    bare = [name for name, corpus in saved.items() if corpus.contents.text is None]
    if bare and kept.get("keep_text"):
        raise InvalidValueError(f"--keep-text has no effect, since {bare[0]} has kept no text")
    rules = [model.tokenization for model in (*saved.values(), like) if model is not None]
    if kept.get("keep_positions") is None and rules and rules[0].drops_words:
        kept = kept | {"keep_positions": rules[0].keep_positions_option}
    return kept | {"keep_text": True} if saved and not bare else kept


def title(files: list[str]) -> str:
    """Name some files in a few words."""
    first = "standard input" if files[0] == "-" else files[0]
    return first if len(files) == 1 else f"{first} and {len(files) - 1:,} more"
