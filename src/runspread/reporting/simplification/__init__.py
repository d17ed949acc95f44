"""The part of a report that shows what systems do to the text, and how that varies between runs."""

from ...analysis.simplification.systems import Output
from .page import section

__all__ = ["Output", "section"]
