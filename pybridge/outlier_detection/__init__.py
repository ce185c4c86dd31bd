"""Outliers in Cox models: the forward search, residual screens and a calibrated test."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
