"""Writing files that are whole or absent."""

from __future__ import annotations

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def atomic_path(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a path to write to. It replaces `path` when the block ends well; otherwise `path` is untouched.

    The yielded path has the suffix of `path`, for writers that go by it. Enter the block before the long
    work, and a destination that cannot be written is reported at once.
    """
    given = Path(path).expanduser()
    if given.is_dir():
        raise ValueError(f"{given} is a folder; give the name of a file to write")
    if given.exists() and not given.is_file():  # a pipe or a device cannot be replaced
        yield given
        return
    target = given.resolve()
    draft = target.with_name(f".{secrets.token_hex(6)}.part{target.suffix}")
    try:
        draft.touch(exist_ok=False)
    except OSError as error:
        raise ValueError(f"cannot write {given}: {error.strerror}; choose a folder you can write to") from error
    try:
        if target.exists():
            shutil.copymode(target, draft)
        yield draft
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
