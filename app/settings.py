"""Every setting and limit. Each is the environment variable `WEBBAMT_` + its name in capitals."""

from pathlib import Path
from typing import Literal

from platformdirs import user_data_path
from pydantic import Field, HttpUrl, PositiveFloat, PositiveInt, ValidationInfo, field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from webbamt.core.io.formats.catalog import MAX_BYTES
from webbamt.core.io.reading.options import Limits

MB = 1024**2
GB = 1024**3
SCHEMES = {
    "database_url": ("postgresql://", "postgres://", "postgresql+psycopg://", "sqlite:///"),
    "broker_url": ("redis://", "rediss://", "redis+socket://"),
    "storage_url": ("s3://", "file://"),
}


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="WEBBAMT_", env_ignore_empty=True, hide_input_in_errors=True)

    # Where things are. An empty URL means a place inside the data folder.
    data_dir: Path = Field(default_factory=lambda: user_data_path("webbamt", appauthor=False))
    database_url: str = Field("", repr=False)
    broker_url: str = Field("", repr=False)
    storage_url: str = Field("", repr=False)

    # Who may come in.
    public_url: HttpUrl | None = None
    allowed_hosts: str = ""
    trusted_proxies: str = "127.0.0.1,::1"
    open_registration: bool = False
    print_link: bool = True
    session_days: PositiveFloat = 30
    link_days: PositiveFloat = 7

    # How the processes run.
    log_format: Literal["text", "json"] = "text"
    log_level: Literal["debug", "info", "warning", "error"] = "info"
    warm_up: bool = True
    lease_seconds: PositiveFloat = 20
    background_nice: int = Field(19, ge=0, le=19)
    job_package: str = "webbamt.app.services.bodies"

    # Limits on what comes in.
    max_upload_bytes: PositiveInt = GB
    max_request_bytes: PositiveInt = 16 * MB
    max_request_values: PositiveInt = 250_000
    max_sign_in_attempts: PositiveInt = 10
    max_table_bytes: PositiveInt = Limits().max_bytes
    max_rows: PositiveInt = Limits().max_rows
    max_columns: PositiveInt = Limits().max_columns
    max_cell_length: PositiveInt = Limits().max_cell_length
    max_model_bytes: PositiveInt = MAX_BYTES

    # Limits for each user.
    max_storage_bytes: PositiveInt = 20 * GB
    max_waiting_jobs: PositiveInt = 100
    max_tokens: PositiveInt = 100

    # Limits on jobs. Without a memory limit, a job may take half of the machine's or container's memory.
    max_job_seconds: PositiveFloat = 6 * 3600
    max_job_memory_bytes: PositiveInt | None = None
    max_job_attempts: PositiveInt = 3
    max_express_seconds: PositiveFloat = 15

    # Limits on work that the web process does itself.
    max_wait_seconds: PositiveFloat = 600
    max_running_queries: PositiveInt = 4
    max_waiting_queries: PositiveInt = 200
    max_streams: PositiveInt = 16
    max_sample_rows: PositiveInt = 100_000_000
    max_xlsx_cells: PositiveInt = 10_000_000
    max_cached_model_bytes: PositiveInt = 256 * MB

    @field_validator("database_url", "broker_url", "storage_url")
    @classmethod
    def _known_scheme(cls, url: str, field: ValidationInfo) -> str:
        name = str(field.field_name)
        is_folder = name == "storage_url" and "://" not in url
        if url and not is_folder and not url.startswith(SCHEMES[name]):
            raise ValueError(f"Give a URL that starts with {SCHEMES[name][0]}")
        return url

    @field_validator("public_url")
    @classmethod
    def _whole_host(cls, url: HttpUrl | None) -> HttpUrl | None:
        if url and url.path != "/":
            raise ValueError("The service needs a host name of its own, so give an address with no path")
        return url

    @field_validator("data_dir")
    @classmethod
    def _absolute(cls, folder: Path) -> Path:
        return folder.expanduser().resolve()

    @property
    def table_limits(self) -> Limits:
        return Limits(
            max_bytes=self.max_table_bytes,
            max_rows=self.max_rows,
            max_columns=self.max_columns,
            max_cell_length=self.max_cell_length,
        )

    def link(self, path: str, fallback: str | None = None) -> str:
        """The address at which users open `path`."""
        return str(self.public_url or fallback or "http://127.0.0.1:8000").rstrip("/") + path
