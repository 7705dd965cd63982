"""The errors that firth raises for input that it cannot use.

Each is also the built-in error that its name suggests, so ``except ValueError`` catches an
`InvalidValueError`. Any other exception out of firth, but for an ``OSError``, is a bug.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

from firth.pickling import public


class Argument(NamedTuple):
    """An argument that a message names, alone or with a value.

    The library spells it as a keyword, and the command line as an option.

    >>> str(Argument("k")), str(Argument("unit", "line"))
    ('k', "unit='line'")
    """

    name: str
    value: object = ...

    def __str__(self) -> str:
        return self.name if self.value is ... else f"{self.name}={self.value!r}"


@public
class FirthError(Exception):
    """The base of firth's own errors.

    Args:
        *parts: The pieces of the message: text, and an `Argument` wherever one is named.

    >>> error = InvalidValueError(Argument("min_count"), " must be at least 1")
    >>> print(error)
    min_count must be at least 1
    """

    def __init__(self, *parts: str | Argument) -> None:
        self.parts = tuple(part if isinstance(part, str) else Argument(*part) for part in parts)
        super().__init__(self.spelled(str))

    def __reduce__(self) -> tuple[Any, ...]:
        parts = [part if isinstance(part, str) else tuple(part) for part in self.parts]
        state = {name: value for name, value in vars(self).items() if name != "parts"}
        return type(self), tuple(parts), state

    def spelled(self, spell: Callable[[Argument], str]) -> str:
        """Return the message, with each argument as ``spell`` writes it."""
        return "".join(part if isinstance(part, str) else spell(part) for part in self.parts)


@public
class InvalidValueError(FirthError, ValueError):
    """An argument, or the content of a file, has a value that cannot be used."""


@public
class InvalidTypeError(FirthError, TypeError):
    """An argument is of the wrong kind."""


@public
class UnknownNameError(FirthError, KeyError):
    """A word or a name leads to no row, or to several."""


@public
class OutOfRangeError(FirthError, IndexError):
    """A row number lies past the last row."""


@public
class TooLargeError(FirthError, MemoryError):
    """A job, or its result, cannot fit in the memory that there is."""


@public
class InputWarning(FirthError, UserWarning):  # noqa: N818
    """Input was used, but probably not as it was meant."""


@public
class MissingPackageError(FirthError, ModuleNotFoundError):
    """An optional package is not installed."""

    def __init__(self, message: str, name: str | None = None) -> None:
        super().__init__(message)
        self.name = name

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (str(self), self.name)
