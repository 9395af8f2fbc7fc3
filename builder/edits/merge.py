"""Three-way merging, which lets undo take back one edit and leave later ones by other people."""

from typing import Any

from builder.edits.edit import copied, same
from builder.edits.outline import Document, EditError, id_of, name_of, outline

_ABSENT = object()
_IDENTITY = {"steps": id_of, "between": id_of, "branches": name_of}


class Clash(EditError):
    def __init__(self) -> None:
        super().__init__("The same part of the flow was changed in two different ways.")


def merge(base: Document, mine: Document, theirs: Document) -> Document:
    """`theirs` with the changes from `base` to `mine`. Raises `Clash` rather than lose either side's change."""
    merged: Document = copied(_merge(base, mine, theirs, ""))
    keys = [set(outline(document).places) for document in (base, mine, theirs, merged)]
    # Two moves, each fine alone, can leave a step in two places or in none.
    if keys[3] != (keys[1] & keys[2]) | ((keys[1] | keys[2]) - keys[0]):
        raise Clash
    return merged


def _equal(first: Any, second: Any) -> bool:
    return first is second or (first is not _ABSENT and second is not _ABSENT and same(first, second))


def _merge(base: Any, mine: Any, theirs: Any, field: str) -> Any:
    if _equal(theirs, base):
        return mine
    if _equal(mine, base) or _equal(mine, theirs):
        return theirs
    if isinstance(base, dict) and isinstance(mine, dict) and isinstance(theirs, dict):
        return _merge_objects(base, mine, theirs)
    sides: list[Any] = [[] if side is _ABSENT else side for side in (base, mine, theirs)]
    if field in _IDENTITY and all(isinstance(side, list) for side in sides):
        named = [{_IDENTITY[field](entry): entry for entry in side} for side in sides]
        if all(len(entries) == len(side) for entries, side in zip(named, sides, strict=True)):
            merged = _merge_objects(*named)
            return [merged[name] for name in _order(*map(list, named)) if name in merged]
    raise Clash


def _merge_objects(base: dict[str, Any], mine: dict[str, Any], theirs: dict[str, Any]) -> dict[str, Any]:
    merged = {
        key: _merge(base.get(key, _ABSENT), mine.get(key, _ABSENT), theirs.get(key, _ABSENT), key)
        for key in {**theirs, **mine}
    }
    return {key: value for key, value in merged.items() if value is not _ABSENT}


def _order(base: list[str], mine: list[str], theirs: list[str]) -> list[str]:
    """The order of the side that reordered, with the other side's additions after what they followed."""
    shared = set(base) & set(mine) & set(theirs)
    was, my_order, their_order = ([name for name in side if name in shared] for side in (base, mine, theirs))
    if was != my_order != their_order != was:
        raise Clash
    leading, other = (theirs, mine) if my_order == was else (mine, theirs)
    order = list(leading)
    for index, name in enumerate(other):
        if name not in leading:
            order.insert(order.index(other[index - 1]) + 1 if index else 0, name)
    return order
