"""What Windows refuses by default."""

import firth
from firth import Corpus
from firth.formats.mapped_files import discard


def test_a_mapped_corpus_can_be_saved_over(tmp_path):
    path = tmp_path / "corpus.npz"
    old = Corpus.from_texts(["red fox"], to=path)
    new = Corpus.concat([old, Corpus.from_texts(["red hen"])], to=path)
    assert (len(old.tokens), len(new.tokens), len(firth.load(path).tokens)) == (2, 4, 4)
    del old, new
    assert list(tmp_path.iterdir()) == [path]


def test_a_mapped_corpus_outlives_its_file(tmp_path):
    corpus = Corpus.from_texts(["red red fox"], to=tmp_path / "corpus.npz")
    discard(tmp_path / "corpus.npz")
    assert corpus.tokens.tolist() == [0, 0, 1]
    del corpus
    assert list(tmp_path.iterdir()) == []
