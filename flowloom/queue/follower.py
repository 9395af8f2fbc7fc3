"""Follows runs that workers have. However many are watched, one query at a time asks after them all."""

import asyncio
import threading
from collections import Counter
from collections.abc import AsyncIterator, Iterator
from functools import lru_cache, partial

from flowloom.history import History
from flowloom.queue.moves import Mirror
from flowloom.runner.events import Event
from flowloom.runner.showing import Picture
from storage.database import StorageError, outlasting
from storage.feed import Cursor, FeedStore, News
from storage.runs import StoredRun

_POLL_SECONDS = 0.03
_PAGES_KEPT = 64


class Follower:
    def __init__(self, history: History) -> None:
        self.history = history
        self.feed = FeedStore(history.runs.database)
        self._asked: dict[asyncio.Future[News], Cursor] = {}
        self._polling: asyncio.Task[None] | None = None
        self._on_page = lru_cache(_PAGES_KEPT)(self._new_on_page)

    async def rested(self, run: StoredRun) -> None:
        """Returns once this attempt is over."""
        await self._news(Cursor(run.id, run.attempt, None))

    async def watch(self, run: StoredRun) -> AsyncIterator[list[Event]]:
        """It goes on with the next worker if one is lost."""
        program = await asyncio.to_thread(self.history.programs.pinned, run.snapshot)
        mirror, attempt, told = Mirror(program), run.attempt, Counter[str]()
        while True:
            news = await self._news(Cursor(run.id, attempt, mirror.seen))
            earlier = mirror.follow(news)
            if over := news.attempt != attempt or news.status != "running":
                mirror.cut_off()
            batch = [*_untold(earlier, told.copy()), *mirror.showing.events] if earlier else mirror.showing.events
            mirror.showing.events = []
            told.update(repr(event) for event in batch if event["type"] != "token")
            if over and news.attempt > attempt:
                mirror, attempt = Mirror(program), attempt + 1
            elif over:
                yield [*batch, {"type": "end", "status": news.status}]
                return
            if batch:
                yield batch

    def picture(self, run: StoredRun) -> Picture:
        lock, mirror = self._on_page(run.id, run.attempt, run.snapshot)
        with lock:
            [news] = self.feed.news([Cursor(run.id, run.attempt, mirror.seen)])
            mirror.follow(news)
            mirror.showing.events.clear()
            return mirror.showing.picture() if mirror.seen else Picture(self.history.entries(run.id), queued=True)

    def _new_on_page(self, _run: str, _attempt: int, snapshot: str) -> tuple[threading.Lock, Mirror]:
        return threading.Lock(), Mirror(self.history.programs.pinned(snapshot))

    async def _news(self, cursor: Cursor) -> News:
        future: asyncio.Future[News] = asyncio.get_running_loop().create_future()
        self._asked[future] = cursor
        if not self._polling or self._polling.done():
            self._polling = asyncio.create_task(self._poll())
        try:
            return await future
        finally:
            del self._asked[future]

    async def _poll(self) -> None:
        while asked := dict(self._asked):
            try:
                found = await outlasting(partial(self.feed.database.call, self.feed.news, list(asked.values())))
                for (future, cursor), news in zip(asked.items(), found, strict=True):
                    if not future.done() and (news.moves or (news.status, news.attempt) != ("running", cursor.attempt)):
                        future.set_result(news)
            except StorageError as error:
                for future in asked:
                    if not future.done():
                        future.set_exception(error)
            await asyncio.sleep(_POLL_SECONDS)

    async def aclose(self) -> None:
        if self._polling:
            self._polling.cancel()
            await asyncio.wait([self._polling])


def _untold(events: list[Event], told: Counter[str]) -> Iterator[Event]:
    """A lost worker may have finished steps that it had not yet reported."""
    for event in events:
        told[repr(event)] -= 1
        if told[repr(event)] < 0:
            yield event
