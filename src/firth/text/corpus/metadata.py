"""What a corpus knows beside its ids, words and names, and how that is gathered and saved."""

import unicodedata
from collections.abc import Hashable, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from firth.arrays import Array, frozen
from firth.errors import Argument, InvalidValueError
from firth.formats.archive import Reader, Writer
from firth.text.corpus import storage
from firth.text.corpus.kept_text import KeptText
from firth.text.corpus.labels import NO_LABELS, Categorical, DocumentLabels, joined_labels
from firth.text.encode.phrases import Phrases, as_lists
from firth.text.io.files import FileReader

_composed = partial(unicodedata.normalize, "NFC")  # so that an accent has one spelling


class Metadata(NamedTuple):
    """Pickles hold this, so new fields go last. A space keeps all of it but the text."""

    labels: DocumentLabels = NO_LABELS
    text: KeptText | None = None
    stop_gaps: bool | None = None
    """Whether stop words have left gaps, or ``None`` if that is not known."""
    closed_vocabulary: bool = False
    """Whether words were left out, by a given vocabulary or by pruning."""
    phrases: tuple[Phrases, ...] = ()
    """What has been merged, if there is no tokenizer to know it."""

    def take(self, rows: Array, threads: int) -> "Metadata":
        """Return what belongs to some documents."""
        text = None if self.text is None else self.text.take(rows, threads)
        return self._replace(labels=self.labels.take(rows), text=text)


NO_METADATA = Metadata()


def joined_metadata(parts: Sequence[tuple[Metadata, int]]) -> Metadata:
    """Join the metadata of so many documents each. Text is kept only if all have theirs."""
    _, texts, stop_gaps, closed, phrases = zip(*(part for part, _ in parts), strict=True)
    return Metadata(
        joined_labels([(part.labels, size) for part, size in parts]),
        KeptText.joined(texts) if all(texts) else None,
        stop_gaps[0] if len(set(stop_gaps)) == 1 else None,
        any(closed),
        max(phrases, key=len),
    )


def labels_of_files(reader: FileReader) -> DocumentLabels:
    """Return the folder and the label columns of each document that has been read."""
    listing, columns = reader.listing, {}
    if any(source.path for source in reader.sources):
        folders = [source.path and _folder_of(source.path) for source in reader.sources]
        sizes, by_file = np.diff([*listing.first_rows, listing.n_rows]), Categorical.of("", folders)
        columns["folder"] = Categorical(by_file.values, np.repeat(by_file.codes, sizes))
    for column, cells in listing.columns.items():
        columns[str(column)] = Categorical.of(
            "", [_composed(cell.strip()) or None for cell in cells]
        )
    if reader.sentences is None:
        return DocumentLabels(columns)
    return of_sentences(DocumentLabels(columns), reader.text_names(), reader.sentences.parents)


def _folder_of(path: Path) -> str:
    folder = path.parent
    return _composed(folder.resolve().name if folder.name in ("", "..") else folder.name)


def of_sentences(
    labels: DocumentLabels, names: Sequence[Hashable] | None, parents: Array
) -> DocumentLabels:
    """Give each sentence the labels of its text, and that text's name as ``"document"``."""
    if "document" in labels:
        raise InvalidValueError(
            Argument("unit", "sentence"),
            " gives each sentence the label 'document', so rename your own label of that name",
        )
    texts = Categorical.of("names", range(parents.max(initial=-1) + 1) if names is None else names)
    return DocumentLabels(labels.categoricals | {"document": texts}).take(parents)


def write_metadata(file: Writer, metadata: Metadata) -> None:
    """Add the members that docs/formats.md lists for metadata."""
    labels, text, stop_gaps, closed, phrases = metadata
    file.json(
        "metadata",
        {
            "labels": list(labels),
            "text": text is not None,
            "stop_gaps": stop_gaps,
            "closed_vocabulary": closed,
            "phrases": as_lists(phrases),
        },
    )
    for number, (name, column) in enumerate(labels.categoricals.items()):
        column = column.in_order()  # so that nothing is saved of documents that were left out
        what = f"value of the label {name!r}"
        storage.write_names(file, f"label_{number}_values", column.values, what)
        file.array(f"label_{number}_codes", column.codes, np.min_scalar_type(len(column.values)))
    if text is not None:
        file.array("text", text.data)
        file.array("text_offsets", text.bounds)


def read_metadata(file: Reader, size: int) -> Metadata:
    """Check and return the metadata of so many documents."""
    if file.manifest["version"] == 1:
        return NO_METADATA
    saved, columns = file.json("metadata"), {}
    for number, name in enumerate(saved["labels"]):
        codes = file.array(f"label_{number}_codes", "|u1", "<u2", "<u4", "<u8")
        n_values = int(codes.max()) + 1 if len(codes) else 0
        values = storage.read_names(file, f"label_{number}_values", n_values)
        columns[str(name)] = Categorical(list(values), codes)
    return Metadata(
        DocumentLabels(columns).check_size(size),
        read_text(file, size) if saved["text"] else None,
        None if saved["stop_gaps"] is None else bool(saved["stop_gaps"]),
        bool(saved["closed_vocabulary"]),
        Phrases.restored(saved["phrases"]),
    )


def read_text(file: Reader, size: int) -> KeptText:
    """Check and return the text of so many documents."""
    data, bounds = file.array("text", "|u1"), file.array("text_offsets", "<i8")
    rising = len(bounds) == size + 1 and (bounds[1:] > bounds[:-1]).all()
    if not (rising and bounds[0] == 0 and bounds[-1] == len(data)):
        raise InvalidValueError(f"text_offsets.npy must cut the text into {size:,} documents")
    return KeptText(frozen(data), bounds)
