"""The weightings that a `WordSpace` offers by name."""

from typing import Literal, TypeAlias, get_args

from scipy.sparse import csr_array

from firth.engine.core import checks
from firth.engine.core.memory import Resources
from firth.engine.weight.fitted import Weighting
from firth.engine.weight.schemes import Association, Measure, Pmi, RawCounts
from firth.engine.weight.transform import Counts

WordWeighting: TypeAlias = Literal["ppmi", "count", Measure]


def check_weighting(name: WordWeighting, alpha: float, shift: float) -> Weighting:
    """Check the options of ``fit``, before there are counts to fit them on."""
    if checks.choice("weighting", name, get_args(WordWeighting)) == "ppmi":
        return Pmi(alpha, shift)
    return RawCounts() if name == "count" else Association(name)


def weigh(weighting: Weighting, table: csr_array, resources: Resources) -> csr_array:
    """Fit a weighting on counts, and return the weights that replace them."""
    counts = Counts.own(table, resources)
    return weighting.fit(counts).consume(counts)
