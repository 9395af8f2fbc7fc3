"""Which run left a chat client's conversation in a given state."""

from sqlalchemy import select

from storage.database import Database, upsert
from storage.tables import runs
from storage.tables.sharing import conversations


class ConversationStore:
    def __init__(self, database: Database) -> None:
        self.database = database

    def put(self, digest: str, run_id: str) -> None:
        with self.database.transaction(exclusive=True) as connection:
            if connection.scalar(select(runs.c.id).filter_by(id=run_id)):
                connection.execute(upsert(conversations), {"run": run_id, "digest": digest})

    def take(self, digest: str) -> str | None:
        """The latest such run. It is handed out once, so that two conversations never go on in one chat."""
        latest = select(conversations.c.run).filter_by(digest=digest).order_by(conversations.c.run.desc()).limit(1)
        taken = conversations.delete().where(conversations.c.run == latest.scalar_subquery())
        with self.database.transaction() as connection:
            run_id: str | None = connection.scalar(taken.returning(conversations.c.run))
        return run_id
