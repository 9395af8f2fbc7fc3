from tests.support.postgres import database_url, postgres, postgres_url  # noqa: F401
