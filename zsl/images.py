"""Reading images as a person sees them, and finding them in folders."""

from __future__ import annotations

import os
import warnings
from pathlib import Path
from typing import TypeAlias

import numpy as np
from PIL import Image, ImageOps

from zsl.notes import note

ImageLike: TypeAlias = np.ndarray | Image.Image | str | os.PathLike[str]

MAX_PIXELS = 150_000_000
SUFFIXES = frozenset(
    f".{suffix}"
    for suffix in "avif bmp gif heic heif jfif jp2 jpe jpeg jpg pbm pgm png pnm ppm tga tif tiff webp".split()  # noqa: SIM905
)


def read_image(source: ImageLike, at_least: int | None = None) -> Image.Image:
    """An upright 8-bit RGB image, with anything transparent laid on white.

    An array is (height, width) or (height, width, 1 to 4 channels), with values from 0 to 1, 255 or 65,535.
    An image of more than ``MAX_PIXELS`` is refused before it is decoded. If the caller needs only
    ``at_least`` pixels each way, a large JPEG file is decoded at a fraction of its size, which is faster.
    """
    name = image_name(source)
    try:
        if isinstance(source, Image.Image):
            return _as_seen(source)
        if not isinstance(source, str | os.PathLike):
            return _as_seen(_from_array(np.asarray(source)))
        # Our own limit replaces Pillow's warning.
        with warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning):
            image = Image.open(source)
        with image:
            _check_size(*image.size)
            if at_least:
                image.draft("RGB", (at_least, at_least))
            return _as_seen(image)
    except Image.UnidentifiedImageError:
        raise ValueError(f"{name} is not an image that can be read: save it as JPEG or PNG") from None
    except Image.DecompressionBombError:
        raise ValueError(f"cannot read {name}: it has over {MAX_PIXELS:,} pixels; scale it down") from None
    except (OSError, SyntaxError, ValueError) as error:  # Pillow's decoders raise all three
        raise ValueError(f"cannot read {name}: {getattr(error, 'strerror', None) or error}") from None


def image_name(source: ImageLike) -> str:
    """What to call an image in a message: its file, where it has one."""
    if isinstance(source, str | os.PathLike):
        return os.fspath(source)
    return getattr(source, "filename", "") or "the image"


def image_files(folder: str | os.PathLike[str]) -> list[Path]:
    """The images in a folder and its subfolders, sorted. Hidden and other files are passed over."""
    files = []
    for entry in _entries(folder):
        if entry.is_dir():
            files += image_files(entry)
        elif entry.suffix.lower() in SUFFIXES:
            files.append(entry)
    return files


def class_folders(folder: str | os.PathLike[str]) -> dict[str, list[Path]]:
    """Each subfolder's name and images, sorted. A subfolder without images has an empty list."""
    entries = _entries(folder)
    classes = {entry.name: image_files(entry) for entry in entries if entry.is_dir()}
    if not classes:
        raise ValueError(f"{folder} has no subfolders: put each class's images in a folder named after it")
    if loose := [entry for entry in entries if entry.suffix.lower() in SUFFIXES and entry.is_file()]:
        note(f"passed over {len(loose)} image(s) in no class's folder, such as {loose[0]}")
    return classes


def _entries(folder: str | os.PathLike[str]) -> list[Path]:
    if not Path(folder).is_dir():
        raise ValueError(f"{folder} is not a folder")
    hidden = (".", "__MACOSX", "__pycache__", "@eaDir")
    return sorted(entry for entry in Path(folder).iterdir() if not entry.name.startswith(hidden))


def _as_seen(image: Image.Image) -> Image.Image:
    _check_size(*image.size)
    image = ImageOps.exif_transpose(image)
    if image.mode.startswith(("I", "F")):  # convert() would clip these at 255
        image = Image.fromarray(_to_bytes(np.asarray(image)))
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image if image.mode == "RGB" else image.convert("RGB")


def _from_array(array: np.ndarray) -> Image.Image:
    if array.dtype.kind not in "buif" or not (array.ndim == 2 or (array.ndim == 3 and array.shape[2] <= 4)):
        raise ValueError(
            f"an array of {array.dtype} shaped {array.shape} is not an image; "
            "give numbers shaped (height, width) or (height, width, channels)"
        )
    _check_size(array.shape[1], array.shape[0])
    return Image.fromarray(_to_bytes(array[..., 0] if array.shape[2:] == (1,) else array))


def _check_size(width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise ValueError(f"at {width} × {height} it has over {MAX_PIXELS:,} pixels; scale it down")
    if width * height == 0:
        raise ValueError("it has no pixels")


def _to_bytes(values: np.ndarray) -> np.ndarray:
    """Scale to 0..255. White is the least of 1, 255 and 65,535 that holds the values, if any does."""
    if values.dtype == np.uint8:
        return values
    values = values.astype(np.float32)
    if not np.isfinite(values).all():
        raise ValueError("it holds NaN or infinite values")
    low, high = float(values.min()), float(values.max())
    for white in (1, 255, 65_535):
        slack = 0.25 * white  # resampling overshoots
        if -slack <= low and high <= white + slack:
            low, high = 0, white
            break
    return np.rint(np.clip((values - low) / (high - low or 1), 0, 1) * 255).astype(np.uint8)
