"""Which collection a typed name means."""

from collections.abc import Iterable, Iterator
from unicodedata import normalize

from nodes_library.values import nearest


def tidy(name: str) -> str:
    return " ".join(normalize("NFC", name).split())


def meant(typed: str, names: Iterable[str]) -> str | None:
    """Case and spacing do not count."""
    return next((name for name in names if name.casefold() == tidy(typed).casefold()), None)


def unknown(typed: str, names: Iterable[str]) -> str:
    cure = nearest(typed, names) or " Make it on the Documents page, or choose another."
    return f"There is no collection '{typed[:100]}'.{cure}"


def problems(typed: str, names: list[str] | None) -> Iterator[str]:
    """`names` is None where the collections are not known until the run."""
    if names is not None and not meant(typed, names):
        yield unknown(typed, names)
