"""What a corpus and a space have in common: one description of them serves files and pickles."""

from copy import copy, deepcopy
from typing import Any, Self, TypeVar

from firth.formats import archive
from firth.formats.atomic import PathLike
from firth.pickling import Pickled, State, uncached


class Stored(Pickled):
    """An object that writes itself to an archive, and reads itself from one."""

    _whole: bool = False
    """Whether its state goes to a copy, and so may leave out nothing."""

    def _write(self, file: archive.Writer) -> None:
        raise NotImplementedError

    @classmethod
    def _read(cls, file: archive.Reader) -> Self:
        raise NotImplementedError

    def save(self, path: PathLike) -> None:
        """Write a file for `load`, without a copy in memory. A failure keeps an earlier file.

        Args:
            path: Where to write, by custom a name that ends in ``.npz``.

        Raises:
            OSError: The file cannot be written.
            TypeError: A name or a label is of a kind that a file cannot hold.

        >>> import firth, tempfile
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     firth.Corpus.from_texts(["the fool"]).save(f"{folder}/corpus.npz")
        ...     firth.load(f"{folder}/corpus.npz")
        <Corpus of 1 document, 2 tokens and 2 words>
        """
        with archive.writing(path) as file:
            self._write(file)

    def _state(self) -> State:
        file = archive.StateWriter(whole=self._whole)
        self._write(file)
        return file.members

    @classmethod
    def _from_state(cls, state: State) -> Self:
        return cls._read(archive.StateReader(state))

    def __copy__(self) -> Self:
        twin = object.__new__(type(self))
        vars(twin).update(uncached(self))
        return twin

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        source, twin = copy(self), object.__new__(type(self))
        vars(source)["_whole"], memo[id(self)] = True, twin
        twin.__setstate__(deepcopy(source.__getstate__(), memo))
        return twin


Model = TypeVar("Model", bound=Stored)


def read(cls: type[Model], file: archive.Reader) -> Model:
    """Return the object that an archive holds."""
    return cls._read(file)
