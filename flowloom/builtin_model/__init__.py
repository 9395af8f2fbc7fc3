"""The chat model that needs no key: a GGUF file, served on this computer by llama.cpp."""

from flowloom.builtin_model.model import CONNECTION_NAME, BuiltinModel, Status

__all__ = ["CONNECTION_NAME", "BuiltinModel", "Status"]
