"""Self-contained HTML reports. Each of their plots is also a function that takes a matplotlib axis."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
