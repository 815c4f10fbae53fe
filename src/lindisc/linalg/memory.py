"""Refusing a job before it exhausts the memory."""

from lindisc.errors import TooLargeError

_ALWAYS_FITS = 2**27


def fits_in_memory(n_bytes: float) -> bool:
    """Whether the machine has this many bytes to spare."""
    return n_bytes <= _ALWAYS_FITS or n_bytes <= _available()


def require_memory(n_bytes: float, what: str, way_out: str) -> None:
    """Raise ``TooLargeError`` unless the machine has this many bytes to spare."""
    if not fits_in_memory(n_bytes):
        raise TooLargeError(
            f"{what} would take about {n_bytes / 1e9:,.1f} GB of memory, "
            f"and {_available() / 1e9:,.1f} GB is free. {way_out}"
        )


def _available() -> int:
    import psutil

    return int(psutil.virtual_memory().available)
