"""The options of a search."""

from firth.engine.search.criteria import Criteria, join_criteria


def check_options(*, metric: str = "cosine", shrink: float = 0.0, threshold: float) -> Criteria:
    """Check the options of a search for all pairs."""
    return join_criteria(metric, shrink, threshold)
