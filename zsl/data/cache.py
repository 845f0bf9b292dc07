"""Where downloads and computed features are kept."""

import os
from pathlib import Path

from platformdirs import user_cache_path


def cache_folder() -> Path:
    """``$ZSL_CACHE``, or this package's folder in the user's cache."""
    return Path(os.environ.get("ZSL_CACHE") or user_cache_path("zsl-graphs", appauthor=False)).expanduser()
