"""Every weighting is fitted on counts and applied to counts in the same way."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.sparse import csr_array

from firth.engine.core.memory import Resources
from firth.engine.weight.fitted import combined
from firth.engine.weight.schemes import Association, Bm25, Pmi, RawCounts, TfIdf
from firth.engine.weight.transform import Counts
from tests.matrices import assert_same_bits

TABLE, OTHER = np.random.default_rng(0).poisson(0.8, (2, 12, 9)).astype(np.float32)

pytestmark = pytest.mark.parametrize(
    "weighting",
    [RawCounts(), Pmi(0.75, add_k=0.5), TfIdf("raw", "ln"), Bm25(), Association("llr")],
    ids=lambda weighting: type(weighting).__name__,
)


def counts(table):
    return Counts.check(table, Resources(1))


def test_a_refit_forgets_the_first_fit(weighting):
    again = weighting.fit(counts(OTHER)).fit(counts(TABLE))
    assert_same_bits(again.apply(counts(TABLE)), weighting.fit(counts(TABLE)).apply(counts(TABLE)))


def test_blocks_of_rows_are_fitted_and_weighed_apart(weighting):
    blocks = [counts(block) for block in np.split(TABLE, [5])]
    fitted = weighting.learn(combined(*map(weighting.statistics, blocks)))
    whole = weighting.fit(counts(TABLE)).apply(counts(TABLE))
    assert_allclose(np.vstack([fitted.apply(block).toarray() for block in blocks]), whole.toarray())


def test_own_counts_are_overwritten_with_the_same_weights(weighting):
    table, fitted = csr_array(TABLE), weighting.fit(counts(TABLE))
    expected = fitted.apply(counts(TABLE))
    assert_same_bits(fitted.consume(Counts.own(table, Resources(1))), expected)
    assert_allclose(table.toarray(), expected.toarray())
