"""The use cases of files and of document collections."""

from flowloom.documents.files import Files

__all__ = ["Files"]
