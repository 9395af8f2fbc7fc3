"""Checks pictures, and makes copies of them that are small enough to send and to show."""

from io import BytesIO

from nodes_library.documents.opening import BadFile

PIXELS = 80_000_000
_FORMATS = ("PNG", "JPEG", "GIF", "WEBP", "BMP", "TIFF")


def shrunk(data: bytes, name: str, side: int) -> tuple[str, bytes]:
    """The type and content of an upright copy that fits in a square, without the camera's notes such as the place."""
    from PIL import Image, ImageOps

    too_large = BadFile(name, f"is past the limit of {PIXELS // 10**6} megapixels. Make it smaller.")
    try:
        with Image.open(BytesIO(data), formats=_FORMATS) as opened:
            if opened.width * opened.height > PIXELS:
                raise too_large
            kind = "jpeg" if opened.format in ("JPEG", "MPO") else "png"
            opened.draft("RGB", (side, side))
            picture = ImageOps.exif_transpose(opened).convert("RGBA" if opened.has_transparency_data else "RGB")
    except Image.DecompressionBombError:
        raise too_large from None
    except (OSError, ValueError, SyntaxError):
        raise BadFile(name, "is damaged, or is not a picture. Save it again as PNG or JPEG.") from None
    picture.thumbnail((side, side))
    picture.info.clear()
    copy = BytesIO()
    picture.save(copy, kind, quality=88)
    return f"image/{kind}", copy.getvalue()
