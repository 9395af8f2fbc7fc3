"""The chat models of all connections, behind one pool of HTTP connections."""

import asyncio
from importlib import import_module
from typing import TYPE_CHECKING

from nodes_library.connection import Connection
from nodes_library.models.failures import ModelError, Refusal
from nodes_library.models.messages import user

if TYPE_CHECKING:
    import httpx2

    from nodes_library.models.chat_model import ChatModel
    from nodes_library.models.endpoint import Endpoint

TEST_SECONDS = 60


class Models:
    def __init__(self) -> None:
        self._client: httpx2.AsyncClient | None = None
        self._loading = asyncio.Lock()
        self._models: dict[tuple[Connection, str], ChatModel] = {}

    async def load(self) -> "httpx2.AsyncClient":
        """Import the model libraries, off the event loop. The first call to a model does this by itself."""
        async with self._loading:
            if self._client is None:
                self._client = await asyncio.to_thread(_load)
            return self._client

    async def chat(self, connection: Connection, model: str | None = None) -> "ChatModel":
        """The named model, or the connection's own. It keeps what it learns of the endpoint."""
        name = (model or "").strip() or connection.model.strip()
        if (connection, name) not in self._models:
            endpoint = await self._endpoint(connection)
            from nodes_library.models.chat_model import ChatModel

            made = ChatModel.at(endpoint, name or await _only_model(endpoint))
            self._models.setdefault((connection, name), made)
        return self._models[connection, name]

    async def test(self, connection: Connection) -> str:
        """Send one short message, and say that it worked. Raises `StepError` with the cure if it did not."""
        model = await self.chat(connection)
        clock = asyncio.get_running_loop().time
        started = clock()
        try:
            async with asyncio.timeout(TEST_SECONDS):
                await model.complete([user("Reply with the word OK.")], {"max_tokens": 64}, patient=False)
        except TimeoutError:
            raise model.endpoint.explain(Refusal("slow"), model.model_name) from None
        return f"It works: {model.model_name} answered in {clock() - started:.1f} s."

    async def suggest(self, connection: Connection) -> list[str]:
        """Model names to offer. Empty when the endpoint does not say; any name may still be typed."""
        try:
            endpoint = await self._endpoint(connection)
        except ModelError:
            return []
        return await endpoint.models() if endpoint.preset.lists_models else []

    async def aclose(self) -> None:
        client, self._client = self._client, None
        self._models.clear()
        if client is not None:
            await client.aclose()

    async def _endpoint(self, connection: Connection) -> "Endpoint":
        client = await self.load()
        from nodes_library.models.endpoint import Endpoint

        return Endpoint(connection, client)


def _load() -> "httpx2.AsyncClient":
    import_module("nodes_library.models.chat_model")
    from nodes_library.models.endpoint import new_client

    return new_client()


async def _only_model(endpoint: "Endpoint") -> str:
    """A server that runs a single model needs no name for it."""
    names = await endpoint.models() if endpoint.preset.lists_models else []
    if len(names) == 1:
        return names[0]
    offer = f" It offers {', '.join(names[:5])}{' and more' if len(names) > 5 else ''}." if names else ""
    raise ModelError(
        f"The connection '{endpoint.name}' names no model. Choose one in the connection or in the step.{offer}",
        final=True,
    )
