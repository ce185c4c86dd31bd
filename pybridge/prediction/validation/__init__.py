"""How well predicted risks discriminate, how well they are calibrated, and what they are worth."""

from .result import Validation
from .validating import validate

__all__ = ["Validation", "validate"]
