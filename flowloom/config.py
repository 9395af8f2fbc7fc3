"""Settings, from the environment or a `.env` file in the current folder."""

from pathlib import Path

from platformdirs import user_data_path
from pydantic import BaseModel, ConfigDict, Field, SecretStr, ValidationError
from sqlalchemy import URL

from nodes_library.errors import FlowloomError
from nodes_library.variables import Variables
from storage.database import file_url


class Config(BaseModel):
    model_config = ConfigDict(frozen=True, hide_input_in_errors=True, extra="forbid")

    home: Path = Field(default_factory=lambda: user_data_path("flowloom", appauthor=False))
    database_url: SecretStr | None = None
    queue: bool = False
    max_runs: int = Field(500, ge=1)
    keep_days: int | None = Field(None, ge=1)
    worker_timeout: float = Field(20, ge=1, le=3600)
    secret_key: SecretStr | None = Field(None, min_length=32)
    api_key: SecretStr | None = None
    password: SecretStr | None = None
    private_hosts: str = ""
    allowed_hosts: str = ""
    provider: str | None = None
    openai_base_url: str | None = None
    openai_api_key: SecretStr | None = None
    openai_model: str | None = None

    @property
    def backups(self) -> Path:
        return self.home.expanduser().absolute() / "backups"

    @property
    def database(self) -> str | URL:
        if self.database_url:
            return self.database_url.get_secret_value()
        return file_url(self.home.expanduser().absolute() / "flowloom.db")

    def make_home(self) -> Path:
        home = self.home.expanduser().absolute()
        try:
            home.mkdir(mode=0o700, parents=True, exist_ok=True)
            (home / "processes").mkdir(exist_ok=True)
        except OSError as error:
            cure = "Set FLOWLOOM_HOME to a folder that you can write to."
            raise FlowloomError(f"The data folder {home} cannot be used: {error.strerror}. {cure}") from None
        return home


def variable(field: str) -> str:
    return field.upper() if field.startswith("openai_") else f"FLOWLOOM_{field.upper()}"


def split_hosts(hosts: str) -> list[str]:
    return [host.strip().lower() for host in hosts.split(",") if host.strip()]


def load_config() -> Config:
    variables = Variables(Path(".env"))
    values = {field: variables.get(variable(field)) for field in Config.model_fields}
    values["openai_api_key"] = variables.key("OPENAI_API_KEY", beside="OPENAI_BASE_URL")
    try:
        return Config.model_validate({field: value for field, value in values.items() if value})
    except ValidationError as error:
        first = error.errors()[0]
        raise FlowloomError(f"The setting {variable(str(first['loc'][0]))} is not valid: {first['msg']}.") from None
