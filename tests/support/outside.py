"""A web service whose calls have effects: it notes each one, and can leave one hanging."""

import asyncio
import json
import threading
import time
from collections import Counter

from tests.support.model_server import Events, ModelServer, Reply


class Outside(ModelServer):
    """Also the chat model, which echoes. `seen` counts the prompts and posted notes.

    The next call with a text that is in `hang` gets no answer; one in `gates` waits for that event.
    """

    def __init__(self):
        super().__init__(self._answer)
        self.seen, self.hang, self.gates = Counter(), set(), {}
        self._counting = threading.Lock()

    def _answer(self, request):
        text = request.get("note") or request.last
        with self._counting:
            hanging = text in self.hang
            self.hang.discard(text)
            self.seen[text] += 1
        if hanging:
            return Reply(delay=120)
        if gate := self.gates.get(text):
            assert gate.wait(60)
        return Events(json.dumps({"sent": text}), "application/json") if "note" in request else text

    def gate(self, text):
        return self.gates.setdefault(text, threading.Event())

    def post(self, step_id, note=None, **settings):
        """A step that posts a note to it."""
        request = {"method": "POST", "url": self.url, "json": {"note": note or step_id}}
        return {"id": step_id, "type": "http", **request, **settings}

    async def reached(self, text, times=1):
        await until(lambda: self.seen[text] >= times)


def wait_until(holds, seconds=60):
    deadline = time.monotonic() + seconds
    while not (found := holds()):
        assert time.monotonic() < deadline, "It never came to hold."
        time.sleep(0.01)
    return found


async def until(holds):
    return await asyncio.to_thread(wait_until, holds)
