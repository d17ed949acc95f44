"""What a plug-in builds on. These names are public: see docs/plugins.md."""

from .metrics.base import Metric, mean_stats
from .metrics.options import choice, flag, integer
from .pipeline.adapters.kinds import Toolkit
from .pipeline.adapters.settings import Decoding, Train, Translate

__all__ = ["Decoding", "Metric", "Toolkit", "Train", "Translate", "choice", "flag", "integer", "mean_stats"]
