"""The weightings that a `WordSpace` offers by name."""

from typing import Literal, NamedTuple, Self, TypeAlias, get_args

from scipy.sparse import csr_array

from firth.engine.core import checks
from firth.engine.core.memory import Resources
from firth.engine.weight.fitted import Weighting
from firth.engine.weight.schemes import Association, Measure, Pmi, RawCounts
from firth.engine.weight.transform import Counts
from firth.errors import Argument
from firth.spaces.space import refuse_unused
from firth.spaces.words.settings import WordSettings

WordWeighting: TypeAlias = Literal["ppmi", "count", Measure]


class WordWeights(NamedTuple):
    """A weighting, and the name that it was asked for by."""

    name: WordWeighting
    scheme: Weighting

    @classmethod
    def of(
        cls,
        weighting: WordWeighting = "ppmi",
        alpha: float = 0.75,
        shift: float = 1.0,
        add_k: float = 0.0,
    ) -> Self:
        """Check the options of ``fit``, before there are counts to fit them on."""
        if checks.choice("weighting", weighting, get_args(WordWeighting)) == "ppmi":
            return cls(weighting, Pmi(alpha, shift, add_k))
        cause = Argument("weighting", weighting)
        refuse_unused(cause, alpha=(alpha, 0.75), shift=(shift, 1), add_k=(add_k, 0))
        return cls(weighting, RawCounts() if weighting == "count" else Association(weighting))

    def noted_in(self, settings: WordSettings) -> WordSettings:
        """Return the settings with those that this weighting uses."""
        if not isinstance(pmi := self.scheme, Pmi):
            return settings
        return settings._replace(alpha=pmi.alpha, shift=pmi.shift, add_k=pmi.add_k)

    def of_counts(self, table: csr_array, resources: Resources) -> csr_array:
        """Fit the weighting on counts, and return the weights that replace them."""
        counts = Counts.own(table, resources)
        return self.scheme.fit(counts).consume(counts)
