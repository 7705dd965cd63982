"""Score word vectors against people's judgments."""

from firth.spaces.evaluation.agreement import (
    AnalogyScore,
    PairScore,
    evaluate_analogies,
    evaluate_pairs,
)

# Released pickles name these under this path.
__all__ = ["AnalogyScore", "PairScore", "evaluate_analogies", "evaluate_pairs"]
