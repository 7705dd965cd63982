import io
import itertools

import numpy as np
import pytest

import firth
from firth import WordSpace
from tests.formats.models import MODELS

matplotlib = pytest.importorskip("matplotlib")
matplotlib.use("Agg")
pyplot = pytest.importorskip("matplotlib.pyplot")


@pytest.fixture(autouse=True)
def close_figures():
    yield
    pyplot.close("all")


def texts(artists):
    return [artist.get_text() for artist in artists if artist.get_text()]


def dots(ax):
    return np.vstack([collection.get_offsets() for collection in ax.collections])


def test_a_heat_map_shows_the_table():
    space = WordSpace.from_counts([[3, 1], [0, 4]], ["fool", "wit"], ["a", "b"], weighting="count")
    ax = firth.plot.heatmap(space, ["Wit", "fool"], ["b", "a"])
    assert ax.images[0].get_array().tolist() == [[4, 0], [1, 3]]
    assert texts(ax.get_yticklabels()) == ["wit", "fool"]
    assert texts(ax.get_xticklabels()) == ["b", "a"]
    assert texts(ax.texts) == ["4", "0", "1", "3"]


def test_signed_colours_centre_on_zero():
    assert firth.plot.heatmap(WordSpace([[-1, 3]], ["a"])).images[0].get_clim() == (-3, 3)


def test_a_map_of_three_keeps_their_distances():
    space, names = MODELS["tfidf"](), ["comedy", "history", "duel"]
    ax = firth.plot.scatter(space, {"light": names[:1], "_heavy": names[1:]})
    for (a, here), (b, there) in itertools.combinations(zip(names, dots(ax), strict=True), 2):
        distance = np.sqrt(2 - 2 * space.similarity(a, b))
        assert np.linalg.norm(here - there) == pytest.approx(distance, abs=1e-4)
    assert texts(ax.texts) == names
    assert texts(ax.get_legend().texts) == ["light", "_heavy"]


def test_a_map_is_the_principal_components_and_its_labels_do_not_overlap():
    vectors = np.random.default_rng(0).normal(size=(50, 4)) * [1, 9, 3, 1]
    ax = firth.plot.scatter(WordSpace(vectors, [f"word {n}" for n in range(50)]))
    unit = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    u, s, _ = np.linalg.svd(unit - unit.mean(axis=0), full_matrices=False)
    np.testing.assert_allclose(abs(dots(ax)), abs(u * s)[:, :2], atol=1e-4)
    ax.figure.draw_without_rendering()
    boxes = [text.get_window_extent() for text in ax.texts if text.get_text()]
    assert len(boxes) > 40
    assert not any(a.overlaps(b) for a, b in itertools.combinations(boxes, 2))


def test_equal_and_zero_rows_have_a_map():
    for vectors in ([[1, 1], [2, 2]], [[0, 0], [0, 0]]):
        ax = firth.plot.scatter(WordSpace(vectors, ["a", "b"]))
        assert not dots(ax).any()
        assert texts(ax.texts) == ["a", "b"]


def test_the_bars_are_the_explanation():
    space, (_, ax) = MODELS["tfidf"](), pyplot.subplots()
    assert firth.plot.explain(space, "comedy", "duel", ax=ax) is ax
    bars = zip(texts(ax.get_yticklabels()), [bar.get_width() for bar in ax.patches], strict=True)
    assert list(bars) == space.explain("comedy", "duel") != []
    assert firth.plot.explain(space, "comedy", "blank").get_xlabel() == "they share no term"


def test_names_are_never_formulas():
    names = [r"$\nosuchcommand$", r"$5_^$"]
    space = WordSpace.from_counts([[1, 2], [3, 1]], names, names, weighting="count")
    for ax in (
        firth.plot.heatmap(space),
        firth.plot.scatter(space, {names[0]: names}),
        firth.plot.explain(space, *names),
    ):
        picture = io.StringIO()
        with matplotlib.rc_context({"svg.fonttype": "none"}):
            ax.figure.savefig(picture, format="svg")
        assert all(f">{name}</text>" in picture.getvalue() for name in names)


def test_mistakes_are_named_before_a_figure_opens():
    space = MODELS["dense"]()
    with pytest.raises(TypeError, match="space must be a WordSpace or a DocumentSpace"):
        firth.plot.heatmap(space.vectors)
    with pytest.raises(ValueError, match="1 to 100 rows and columns"):
        firth.plot.heatmap(space, [])
    with pytest.raises(ValueError, match="2 to 2,000 words, not 1"):
        firth.plot.scatter(space, ["fool"])
    with pytest.raises(KeyError, match="did you mean 'fool'"):
        firth.plot.scatter(space, ["wit", "fools"])
    with pytest.raises(ValueError, match="a dense space has none"):
        firth.plot.explain(space, "fool", "wit")
    assert pyplot.get_fignums() == []


def test_a_heat_map_chooses_what_sets_its_rows_apart():
    filler = " ".join(f"word{n} " * 3 for n in range(20))
    corpus = firth.Corpus.from_texts([f"{filler} fool fool", f"{filler} king king"])
    ax = firth.plot.heatmap(firth.DocumentSpace.fit(corpus, weighting="count"))
    assert {"fool", "king"} < set(texts(ax.get_xticklabels()))
    space = firth.DocumentSpace.fit(firth.Corpus.from_texts(["a"] * 20 + ["fool"]))
    assert texts(firth.plot.heatmap(space, columns=["fool"]).get_yticklabels())[0] == "20"


def test_similarities_are_the_cosines_off_the_diagonal():
    space, names = MODELS["tfidf"](), ["duel", "comedy", "history"]
    drawn = firth.plot.similarities(space, names).images[0].get_array()
    assert drawn.mask.tolist() == np.eye(3, dtype=bool).tolist()
    assert drawn[0, 2] == pytest.approx(space.similarity("duel", "history"))


def test_keyness_bars_point_to_their_corpus():
    sides = (firth.Corpus.from_tokens([text.split()]) for text in ("$a$ $a$ $a$ b c", "b b b b c"))
    keywords = firth.keyness(*sides, min_count=1)
    ax = firth.plot.keyness(keywords, 1, names=("$\\one$", "_other"))
    ax.figure.draw_without_rendering()
    assert [bar.get_width() for bar in ax.patches] == [keywords[0].score, keywords[-1].score]
    assert texts(ax.get_yticklabels()) == ["$a$", "b"]
    assert texts(ax.get_legend().texts) == ["$\\one$", "_other"]


def test_a_dispersion_plot_marks_each_occurrence():
    corpus = firth.Corpus.from_texts(["love and war", "war lovers"], names=["$\\a$", "b"])
    ax = firth.plot.dispersion(corpus, ["lov*", "peace"], match="glob")
    ax.figure.draw_without_rendering()
    assert [segment[0, 0] for segment in ax.collections[0].get_segments()] == [0.5, 4.5]
    assert texts(ax.get_yticklabels()) == ["lov* (2)", "peace (0)"]


def numbered_documents(size):
    vectors = np.random.default_rng(0).random((size, 20))
    return firth.DocumentSpace(vectors, [f"term{n}" for n in range(20)])


def test_a_picture_draws_all_or_says_how_many():
    few, many = numbered_documents(26), numbered_documents(600)
    for ax, shape, remark in [
        (firth.plot.similarities(few), (26, 26), ""),
        (firth.plot.similarities(many), (12, 12), "12 of 600 documents"),
        (firth.plot.similarities(many, [3, 4]), (2, 2), ""),
        (firth.plot.heatmap(few), (8, 12), "8 of 26 documents; 12 of 20 terms"),
        (firth.plot.heatmap(few, [3]), (1, 12), "12 of 20 terms"),
    ]:
        assert (ax.images[0].get_array().shape, ax.get_title("right")) == (shape, remark)
    ax = firth.plot.scatter(many)
    assert len(dots(ax)) == 50
    assert ax.get_title("right").startswith("50 of 600 documents")
    assert "3 of 20 terms add up" in firth.plot.explain(few, 0, 1, 3).get_xlabel()


def test_a_crowded_map_has_every_dot_and_counts_its_names():
    ax = firth.plot.scatter(firth.DocumentSpace(np.tile(np.eye(2), (40, 1)), ["a", "b"]))
    assert len(dots(ax)) == 80
    assert ax.get_title("right") == f"{len(texts(ax.texts))} of the 80 dots are named"


@pytest.mark.parametrize("size", [10, 11, 30])
def test_groups_differ(size):
    titles = [f"a long name that all the groups have in common, and then {n}" for n in range(size)]
    ax = firth.plot.scatter(numbered_documents(size), {t: [n] for n, t in enumerate(titles)})
    assert len({tuple(each.get_facecolor()[0]) for each in ax.collections}) == size
    assert len(set(texts(ax.get_legend().texts))) == size


WARS = ["war war", "war and peace now", "peace"]


@pytest.mark.parametrize(
    ("values", "places"),
    [
        ([1000, 999, None], [999, 1000]),
        (["1000", "999", ""], [999, 1000]),
        (["2020-06-01", "2020-05-01", None], np.array(["2020-05", "2020-06"], "datetime64[us]")),
        (
            np.array(["2021", "2020", "NaT"], "datetime64[D]"),
            np.array(["2020", "2021"], "datetime64"),
        ),
    ],
)
def test_a_trend_runs_along_numbers_and_dates(values, places):
    corpus = firth.Corpus.from_texts(WARS, labels={"$when": values})
    ax = firth.plot.trend(corpus, ["War", "and peace"], "$when")
    ax.figure.draw_without_rendering()
    np.testing.assert_array_equal(ax.lines[0].get_xdata(), places)
    assert [line.get_ydata().tolist() for line in ax.lines] == [[250_000, 1e6], [250_000, 0]]
    assert texts(ax.get_legend().texts) == ["War", "and peace"]
    assert ax.get_title("right") == "2 of 3 documents"


def test_a_trend_joins_no_values_that_have_no_order():
    corpus = firth.Corpus.from_texts(WARS)
    ax = firth.plot.trend(corpus, ["war"], ["whig", "tory", "whig"])
    assert not ax.lines
    assert texts(ax.get_xticklabels()) == ["tory", "whig"]
    assert [bar.get_height() for bar in ax.patches] == pytest.approx([250_000, 2e6 / 3])
    with pytest.raises(ValueError, match="by must hold numbers"):
        firth.plot.trend(corpus, ["war"], [None] * 3)


def test_a_signed_score_decides_the_side_of_a_keyword():
    signs = {"wit": (9, 1), "fool": (5, -1), "war": (-4, -1), "king": (-3, -1)}
    keywords = [firth.Keyword(word, 1, 1, *pair) for word, pair in signs.items()]
    assert [bar.get_width() for bar in firth.plot.keyness(keywords).patches] == [9, 5, -3, -4]
