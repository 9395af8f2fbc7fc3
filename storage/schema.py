"""Brings a database's tables up to date, after a backup."""

from pathlib import Path

from sqlalchemy import Connection, inspect, text

from storage.database import Database

MIGRATIONS = Path(__file__).with_name("migrations")


def version(connection: Connection) -> str | None:
    stamped = inspect(connection).has_table("alembic_version")
    return connection.scalar(text("SELECT version_num FROM alembic_version")) if stamped else None


def _known() -> list[str]:
    return sorted(path.name.partition("_")[0] for path in (MIGRATIONS / "versions").glob("[0-9]*.py"))


def checked_version(database: Database) -> str | None:
    """None if it has no tables yet. Raises for one that this release does not know."""
    with database.transaction() as connection:
        found = version(connection)
    if found and found not in _known():
        error = database.error(f"The database {database.name} is from a newer Flowloom. Upgrade to open it.")
        error.unreadable_file = database.file
        raise error
    return found


def bring_up_to_date(database: Database, backups: Path | None) -> None:
    if checked_version(database) != (latest := _known()[-1]):
        migrate(database, latest, backups)


def migrate(database: Database, to: str, backups: Path | None = None) -> None:
    """All of it happens or none of it, however many processes start at once."""
    from alembic import command
    from alembic.config import Config

    from storage import backup

    # SQLite alters a table by dropping a copy of it, which must not delete the rows that refer to it.
    with database.transaction(exclusive=True, foreign_keys="OFF") as connection:
        backup.take_time(connection)
        if backups and version(connection) not in (None, to):
            backup.write(database, backup.new_name(backups, "before-upgrade"))
        config = Config(attributes={"connection": connection})
        config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
        command.upgrade(config, to)
