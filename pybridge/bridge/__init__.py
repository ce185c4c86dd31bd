"""The only code that knows R is a process."""

import lazy_loader

# Lazy, so that `start` can launch R before pandas is imported.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
