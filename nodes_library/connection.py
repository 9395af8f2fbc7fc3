"""A connection: a key, tied to the one address that it may be sent to."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, SecretStr


class Connection(BaseModel):
    model_config = ConfigDict(frozen=True, hide_input_in_errors=True)

    name: str
    kind: Literal["model", "secret"] = "model"
    """A chat model's endpoint, or a secret for HTTP steps and tools."""
    base_url: str
    key: SecretStr = SecretStr("")
    preset: str | None = None
    """For a model: the provider, when the URL does not tell."""
    model: str = ""
    """For a model: the one that steps use unless they name another."""
    header: str = "Authorization"
    """For a secret: the header that carries it. In `Authorization`, a bare key is sent as a bearer token."""
    input_price: float | None = None
    output_price: float | None = None
    """For a model: what a million tokens of `model` cost, sent and received."""

    def cost(self, model: str, sent: int, received: int) -> float | None:
        """None unless this is the model that has the prices."""
        if self.model not in ("", model) or (self.input_price is None and self.output_price is None):
            return None
        return (sent * (self.input_price or 0) + received * (self.output_price or 0)) / 1_000_000
