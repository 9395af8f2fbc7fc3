"""The collections' names, for forms and checks, which must not load the search's libraries."""

from typing import TYPE_CHECKING

from nodes_library.documents import sample
from storage.documents import DocumentStore

if TYPE_CHECKING:
    from flowloom.studio import Studio


def collection_names(studio: "Studio") -> list[str]:
    return [*sorted(DocumentStore(studio.database).counts(), key=str.casefold), sample.NAME]
