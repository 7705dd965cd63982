"""What a `WordSpace` remembers of how it was made."""

from collections.abc import Mapping
from typing import Any, Literal, NamedTuple, Self

import numpy as np

from firth.arrays import Array
from firth.engine.core import checks
from firth.engine.count.tokens import Decay
from firth.text.vocabulary import Vocabulary

_RAREST = 5  # the count that is assumed for the last word of a vocabulary without counts
_QUIET = {"shift": 1, "add_k": 0, "subsample": "auto", "positional": False, "subwords": False}


class WordSettings(NamedTuple):
    """Plain values for files, which are ``None`` if unknown."""

    window: int | str | list[int | str] | None = None
    decay: str | list[float] | None = None
    alpha: float | None = None
    shift: float | None = None
    add_k: float | None = None
    subsample: float | Literal["auto"] | None = None
    """Under ``"auto"``, a sparse space that is not positional holds the PPMI of whole counts."""
    positional: bool = False
    subwords: bool = False
    min_count: int | None = None
    """This and ``max_size`` are set only if they left words out."""
    max_size: int | None = None
    corpus_words: Vocabulary | None = None
    """All the words of the corpus, to say why one is missing. They are never saved or pickled."""

    @classmethod
    def read(cls, saved: Mapping[str, Any]) -> Self:
        """Return the settings in a file, having checked those that are more than labels."""
        settings = cls(
            **{name: value for name, value in dict(saved).items() if name in cls._fields[:-1]}
        )
        if settings.subsample == "auto":
            checks.real_number("alpha", settings.alpha, minimum=0)
        return settings

    def written(self) -> dict[str, Any]:
        """Return the settings as a file holds them."""
        return dict(zip(self._fields[:-1], self[:-1], strict=True))

    def with_window(self, window: Any, decay: Decay, in_time: bool) -> Self:
        """Return the settings with a checked window and decay. A span of time is kept as text."""
        sides = window if isinstance(window, tuple | list) else [window]
        radii = ["document" if n is None else str(n) if in_time else int(n) for n in sides]
        plain: Any = radii if len(set(radii)) > 1 else radii[0]
        weights = decay if isinstance(decay, str) else np.asarray(decay, float).tolist()
        return self._replace(window=plain, decay=weights)

    @property
    def described(self) -> str:
        """The settings that say something, as ``name=value``."""
        return ", ".join(
            f"{name}={value:g}" if isinstance(value, float) else f"{name}={value}"
            for name, value in self.written().items()
            if name not in ("min_count", "max_size")
            and value is not None
            and value != _QUIET.get(name)
        )


UNKNOWN_SETTINGS = WordSettings()


def occurrences(vocabulary: Vocabulary) -> Array:
    """Return the words' counts or, if they have none, what Zipf's law expects from their order."""
    if vocabulary.counts is not None:
        return vocabulary.counts
    return _RAREST * len(vocabulary) / np.arange(1, len(vocabulary) + 1)
