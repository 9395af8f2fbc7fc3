"""Which files a run hands to its user. What a flow only fetched or made along the way is not among them."""

import json
import re
from collections.abc import Iterable, Sequence
from typing import Any

from nodes_library.documents.files import ID, Descriptor, descriptors_in, is_descriptor
from nodes_library.journal import Entry

_SPELLED = re.compile(rf'\{{"file": "{ID.pattern}", "name": ("[^"\\]*"), "type": "[^"]*", "size": \d+\}}')


def files_given(output: Any, entries: Iterable[Entry], attached: Sequence[Descriptor] = ()) -> list[Descriptor]:
    """The files in the answer or in a `reply`, and those that the tools of the agent who answered returned.

    Inside text, a file counts only if this very run made it or was given it.
    """
    entries = list(entries)
    given = list(descriptors_in(output))
    texts = [output, *(entry.detail["said"] for entry in entries if "said" in entry.detail)]
    if named := {found for text in texts for found in ID.findall(text if isinstance(text, str) else json.dumps(text))}:
        own = descriptors_in([*attached, *(entry.output for entry in entries if "question" not in entry.detail)])
        given += [file for file in own if file["file"] in named]
    if calls := [entry for entry in entries if entry.part and "tool" in entry.detail]:
        answered = {
            entry.key for entry in entries if not entry.part and entry.status == "done" and entry.output == output
        }
        given += descriptors_in([entry.output for entry in calls if entry.key in answered])
    return list(
        {file["file"]: {key: file.get(key) for key in ("file", "name", "type", "size")} for file in given}.values()
    )


def in_words(value: Any) -> Any:
    """An answer for people to read: each file in it is reduced to its name, and one of only files to nothing."""
    only_files = is_descriptor(value) or (isinstance(value, list) and value and all(map(is_descriptor, value)))
    return "" if only_files else _named(value)


def _named(value: Any) -> Any:
    if is_descriptor(value):
        return value["name"]
    if isinstance(value, dict):
        return {key: _named(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_named(item) for item in value]
    return _SPELLED.sub(lambda found: found[1][1:-1], value) if isinstance(value, str) else value
