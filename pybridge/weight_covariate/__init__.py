"""Inan and Askin's weight covariate, W_cov: the method, its evaluation and its simulation."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
