"""A record may be stored as a Zstandard frame. That is storage alone: the chain never sees it."""

_MAGIC = b"\x28\xb5\x2f\xfd"  # no MessagePack array starts so
_LEVEL = 1
_UNPACKED_BYTES_MAX = 256 << 20


def packed(value: bytes) -> bytes:
    import zstandard

    return zstandard.compress(value, _LEVEL)


def is_packed(value: bytes) -> bool:
    return value.startswith(_MAGIC)


def unpacked(value: bytes) -> bytes:
    """Raises `ValueError` for a damaged frame."""
    if not is_packed(value):
        return value
    import zstandard

    try:
        if not 0 < zstandard.frame_content_size(value) <= _UNPACKED_BYTES_MAX:
            raise ValueError("the frame gives no plausible size")
        return zstandard.decompress(value)
    except zstandard.ZstdError as error:
        raise ValueError(str(error)) from error
