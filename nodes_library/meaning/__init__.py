"""What texts mean, by small models that run on this computer with no key."""

from nodes_library.meaning.service import Meaning

__all__ = ["Meaning"]
