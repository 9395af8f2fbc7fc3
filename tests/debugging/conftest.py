"""An application whose model wraps each prompt in angle brackets."""

import pytest

from flowloom.debugging.reruns import Reruns
from flowloom.debugging.stored import StoredRuns
from tests.support.harness import Harness
from tests.support.postgres import database_url, postgres, postgres_url  # noqa: F401


class Debugger(Harness):
    def __init__(self, studio, model):
        super().__init__(studio)
        self.model, self.reruns = model, studio.part(Reruns)

    def open(self, result):
        return self.studio.part(StoredRuns).open(result.run)

    @property
    def asked(self):
        """The prompts that reached the model since the last rerun began."""
        return [request.last for request in self.model.requests]

    async def rerun(self, result, step, document, **options):
        self.model.requests.clear()
        return await self.studio.runs.wait(await self.reruns.rerun(result.run, step, document=document, **options))

    async def alone(self, result, step, document, **options):
        self.model.requests.clear()
        return await self.studio.runs.wait(await self.reruns.try_step(result.run, step, document=document, **options))


@pytest.fixture
def model(model):
    model.script = lambda request: f"<{request.last}>"
    return model


@pytest.fixture
def app(app_with_model, model):
    return Debugger(app_with_model.studio, model)
