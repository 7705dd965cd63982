"""Pictures of spaces and corpora. This package needs matplotlib, from the ``plot`` extra.

Each function draws on ``ax``, or on a new figure of a fitting size, and returns the axes. Names are
drawn as plain text, so that a ``$`` starts no formula. A picture that leaves something out says so
in its top right corner.
"""

from firth.errors import MissingPackageError

try:
    import matplotlib  # noqa: F401
except ModuleNotFoundError as error:
    raise MissingPackageError(
        "firth.plot needs matplotlib: pip install matplotlib", error.name
    ) from error

from firth.plot.corpus_plots import dispersion, keyness, trend
from firth.plot.space_plots import explain, heatmap, scatter, similarities

__all__ = ["dispersion", "explain", "heatmap", "keyness", "scatter", "similarities", "trend"]
