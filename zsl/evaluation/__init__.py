"""Comparing methods honestly: whole classes are held out, and the class is the unit of every test."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
