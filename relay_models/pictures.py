"""Finding, reading and writing picture files."""

import io
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from relay_models.atomic import write_atomically
from relay_models.errors import InputError
from relay_models.plan import MAX_PIXELS, MAX_SIDE

FORMATS = ("PNG", "JPEG", "BMP", "GIF", "TIFF", "WEBP", "PPM")
SUFFIXES = frozenset({".png", ".jpg", ".jpeg", ".jfif", ".bmp", ".gif", ".tif", ".tiff", ".webp", ".ppm", ".pgm"})
_LIMITS = f"the limits are {MAX_SIDE} pixels a side and {MAX_PIXELS // 10**6} megapixels"


def read_picture(path: Path | str) -> np.ndarray:
    """A picture as uint8 [H, W, 3] RGB: upright by its EXIF tag, with anything transparent laid over white."""
    with _opened(path) as image:
        ImageOps.exif_transpose(image, in_place=True)
        return _to_rgb(image)


def check_header(path: Path | str) -> None:
    """Refuse a file that is no picture, or too large, without decoding it."""
    with _opened(path):
        pass


@contextmanager
def _opened(path: Path | str) -> Iterator[Image.Image]:
    try:
        # Pillow warns of oversized pictures, which are refused below, and of damaged metadata, which is not needed.
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            with Image.open(path, formats=FORMATS) as image:
                if max(image.size) > MAX_SIDE or image.width * image.height > MAX_PIXELS:
                    raise Image.DecompressionBombError
                yield image
    except Image.DecompressionBombError:
        raise InputError(f"{path} is too large: {_LIMITS}") from None
    except UnidentifiedImageError:
        raise InputError(f"{path} is not a picture in a known format ({', '.join(FORMATS)})") from None
    except (OSError, ValueError, SyntaxError, EOFError) as error:
        raise InputError(f"cannot read {path}: {getattr(error, 'strerror', None) or error}") from None


def _to_rgb(image: Image.Image) -> np.ndarray:
    if image.mode == "F" or image.mode.startswith("I"):
        # Pillow's own conversion clips deep grey at 255 instead of scaling it.
        values = np.asarray(image, np.float32)
        peak = 1 if image.mode == "F" else 65535
        if not (values.min() >= 0 and values.max() <= peak):
            raise ValueError(f"its values lie outside 0 to {peak}; convert it to 8 or 16 bits")
        image = Image.fromarray(np.rint(values * (255 / peak)).astype(np.uint8))
    elif image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return np.array(image if image.mode == "RGB" else image.convert("RGB"))


def checked_pixels(pixels: np.ndarray) -> np.ndarray:
    """An array from a user's program, if it is a picture."""
    if pixels.dtype != np.uint8 or pixels.ndim != 3 or pixels.shape[2] != 3 or not pixels.size:
        raise InputError(f"a picture must be uint8 [H, W, 3], not {pixels.dtype} {list(pixels.shape)}")
    return pixels


def resize_picture(pixels: np.ndarray, size: tuple[int, int] | None) -> np.ndarray:
    """The whole of uint8 [H, W, 3] at `size` (height, width), whatever its shape. None leaves it as it is."""
    if size is None or pixels.shape[:2] == size:
        return pixels
    return np.array(Image.fromarray(pixels).resize(size[::-1], Image.Resampling.LANCZOS))


def write_picture(path: Path | str, pixels: np.ndarray) -> None:
    """Write uint8 [H, W, 3] as a PNG file, whole or not at all."""
    content = io.BytesIO()
    Image.fromarray(pixels).save(content, "PNG", compress_level=3)
    write_atomically(Path(path), content.getvalue())


def find_pictures(paths: Iterable[Path | str], *, recursive: bool = False) -> list[Path]:
    """The files named, and the pictures in the folders named, in order and once each.

    In a folder, hidden entries and files without a picture's suffix are skipped.
    """
    found: list[Path] = []
    for path in map(Path, paths):
        if path.is_dir():
            inside = sorted(
                file
                for file in (path.rglob("*") if recursive else path.iterdir())
                if file.suffix.lower() in SUFFIXES
                and not any(part.startswith(".") for part in file.relative_to(path).parts)
                and file.is_file()
            )
            if not inside:
                raise InputError(f"there are no pictures in {path}")
            found += inside
        elif path.is_file():
            found.append(path)
        else:
            raise InputError(f"{path}: no such file or folder")
    return list(dict.fromkeys(found))
