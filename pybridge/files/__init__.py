"""Reading and writing tables."""

import lazy_loader

# Lazy, so that `written_whole` costs no import of pandas.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
