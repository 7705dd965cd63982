"""The metrics. Each knows how rows are scaled, how a score is bounded and how it is finished.

Kernels know a metric only by its `Formula`, and by each row's scale and size. So a new metric that
fits that formula is a class here, listed in `METRICS` and `MetricName`.
"""

import math
from dataclasses import dataclass
from typing import ClassVar, Literal, TypeAlias, TypeVar

import numpy as np

from firth.arrays import Array
from firth.engine.core.checks import choice, real_number
from firth.errors import Argument, InvalidValueError
from firth.kernels.search.scoring import Formula

MetricName: TypeAlias = Literal["cosine", "dot", "jaccard", "containment", "euclidean"]
Lengths = TypeVar("Lengths", float, Array)
"""Those of many rows, or of one query, whose search would feel each call of NumPy."""
BEYOND_ALL = 1e250  # any score; no row is longer than 1e100


@dataclass(frozen=True)
class Metric:
    """A score that rises with the dot product of two rows. As it stands, that product itself."""

    shrink: float = 0.0

    name: ClassVar[MetricName]
    largest: ClassVar[float] = math.inf
    """No score is higher, and none is lower than its negative."""
    binary: ClassVar[bool] = False
    """Whether every nonzero counts as 1."""
    symmetric: ClassVar[bool] = True
    """Whether a pair scores alike both ways, so that a self-join need meet it only once."""
    shrinks: ClassVar[bool] = True
    """Whether there is a denominator for ``shrink`` to add to."""
    is_distance: ClassVar[bool] = False
    """Whether lower is better. Below the planner, scores are then negative distances."""

    @property
    def formula(self) -> Formula:
        """How a scaled dot product becomes a score."""
        return Formula(1.0, 0.0, 0.0)

    @property
    def is_linear(self) -> bool:
        """Whether the score is the scaled dot product itself."""
        return not (self.formula.union or self.formula.damping or self.is_distance)

    @property
    def is_cosine(self) -> bool:
        """Whether the score is the cosine itself, so that the length of a row does not matter."""
        return False

    def scales(self, lengths: Lengths) -> Lengths:
        """Return what each row is multiplied by, from its Euclidean length: 0 for a zero row."""
        return (lengths > 0) * 1.0

    def query_scales(self, lengths: Lengths) -> Lengths:
        """Return the `scales` of queries."""
        return self.scales(lengths)

    def sizes(self, lengths: Array, scales: Array) -> Array:
        """Return what the formula takes as each row's size."""
        return scales

    def least_cosine(self, score: float) -> float:
        """Return a cosine that two rows must have in order to reach a score."""
        return 0.0 if score > 0 else -1.0

    def check_threshold(self, threshold: object) -> float:
        """Check a ``threshold`` argument, and return it finite."""
        if isinstance(threshold, float | np.floating) and threshold == -math.inf:
            return -min(self.largest, BEYOND_ALL)
        return real_number("threshold", threshold, minimum=-self.largest, maximum=self.largest)


class Dot(Metric):
    """``x . y``."""

    name = "dot"
    shrinks = False


class Cosine(Metric):
    """``x . y / (|x| |y| + shrink)``."""

    name = "cosine"
    largest = 1.0

    @property
    def formula(self) -> Formula:
        return Formula(1.0, 0.0, self.shrink)

    @property
    def is_cosine(self) -> bool:
        return not self.shrink

    def scales(self, lengths: Lengths) -> Lengths:
        scales: Lengths = (lengths > 0) / (lengths + (lengths == 0))
        return scales

    def least_cosine(self, score: float) -> float:
        return score if score > 0 or self.is_cosine else -1.0


class Jaccard(Metric):
    """``shared / (union + shrink)``, counting the columns that are not zero."""

    name = "jaccard"
    largest = 1.0
    binary = True

    @property
    def formula(self) -> Formula:
        return Formula(self.shrink, 1.0, 0.0)

    def sizes(self, lengths: Array, scales: Array) -> Array:
        sizes: Array = np.rint(lengths * lengths)
        return sizes

    def least_cosine(self, score: float) -> float:
        return 2 * score / (1 + score) if score > 0 else -1.0


class Containment(Metric):
    """``shared / (size + shrink)``, where the size is that of the query."""

    name = "containment"
    largest = 1.0
    binary = True
    symmetric = False

    def query_scales(self, lengths: Lengths) -> Lengths:
        size = (lengths * lengths + 0.5) // 1
        scales: Lengths = (size > 0) / (size + (size == 0) + self.shrink)
        return scales


class Euclidean(Metric):
    """``|x - y|``. Zero rows take part."""

    name = "euclidean"
    shrinks = False
    is_distance = True

    @property
    def formula(self) -> Formula:
        return Formula(1.0, 0.0, 0.0, 1.0)

    def scales(self, lengths: Lengths) -> Lengths:
        return (lengths >= 0) * 1.0

    def sizes(self, lengths: Array, scales: Array) -> Array:
        sizes: Array = lengths * lengths
        return sizes

    def check_threshold(self, threshold: object) -> float:
        if isinstance(threshold, float | np.floating) and threshold == math.inf:
            return BEYOND_ALL
        return real_number("threshold", threshold, minimum=0)


METRICS: dict[str, type[Metric]] = {
    kind.name: kind for kind in (Cosine, Dot, Jaccard, Containment, Euclidean)
}


def check_metric(metric: str, shrink: object = 0.0) -> Metric:
    """Check the ``metric`` and ``shrink`` arguments."""
    kind = METRICS[choice("metric", metric, METRICS)]
    checked = kind(real_number("shrink", shrink, minimum=0))
    if checked.shrink and not kind.shrinks:
        raise InvalidValueError(
            Argument("shrink"),
            " has no effect with ",
            Argument("metric", metric),
            ", which has no denominator",
        )
    return checked
