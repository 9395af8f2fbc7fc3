"""Runs flow documents through the real application, in a home of their own."""

from contextlib import asynccontextmanager

from builder.flow_file import read_flow
from flowloom.config import Config
from flowloom.studio import Studio
from nodes_library.questions import Answer


def flow(*steps, **settings):
    return {"flowloom": 1, "name": "Test", **settings, "steps": list(steps)}


def text(step_id, template):
    return {"id": step_id, "type": "template", "text": template}


def llm(step_id, prompt, **settings):
    return {"id": step_id, "type": "llm", "prompt": prompt, **settings}


def group(step_id, **branches):
    return {"id": step_id, "type": "parallel", "branches": [{"name": n, "steps": s} for n, s in branches.items()]}


class Harness:
    """`studio` is the application; the methods return a `flowloom.results.RunResult` once the run has come to rest."""

    def __init__(self, studio):
        self.studio = studio

    async def start(self, source, message="", **options):
        """Start a document, YAML text, saved flow's id or `gallery:NAME`, and return the run's id at once."""
        if isinstance(source, str) and "\n" in source:
            source = read_flow(source)
        if isinstance(source, dict):
            return await self.studio.runs.start("file:test", message, document=source, **options)
        return await self.studio.runs.start(source, message, **options)

    async def run(self, source, message="", **options):
        return await self.studio.runs.wait(await self.start(source, message, **options))

    async def answer(self, result, index=0, **answer):
        """Answer one of `result.waiting`: `approved=False, comment=…`, `value=…`, or nothing to approve."""
        await self.studio.runs.answer(result.run, result.waiting[index].id, Answer(**answer))
        return await self.studio.runs.wait(result.run)

    async def resume(self, result):
        await self.studio.runs.resume(result.run)
        return await self.studio.runs.wait(result.run)

    def entries(self, result):
        """The stored journal, as `{(key, part): Entry}`."""
        return self.studio.history.journal(result.run).entries


@asynccontextmanager
async def harness(home, model_url=None, *, model="scripted", key="test-key", provider=None, **config):
    """An application on `home`. Opening another on the same folder afterwards is a restart."""
    provider_settings = {"openai_base_url": model_url, "openai_api_key": key, "openai_model": model}
    settings = Config(home=home, provider=provider, **(provider_settings if model_url else {}), **config)
    studio = Studio(settings)
    try:
        yield Harness(studio)
    finally:
        await studio.aclose()
