"""Logs on standard error, as text or as one JSON object a line."""

import json
import logging
from datetime import UTC, datetime

from webbamt.app.settings import Settings

# What a log call may add through `extra`.
FIELDS = ("job", "kind", "record", "user", "method", "path", "status", "seconds")


class Formatter(logging.Formatter):
    def __init__(self, as_json: bool) -> None:
        super().__init__()
        self.as_json = as_json

    def format(self, record: logging.LogRecord) -> str:
        time = datetime.fromtimestamp(record.created, UTC)
        fields = {name: value for name in FIELDS if (value := getattr(record, name, None)) is not None}
        message = super().format(record)
        if self.as_json:
            head = {"time": time.isoformat(), "level": record.levelname.lower(), "message": message}
            return json.dumps(head | fields)
        details = "".join(f" {name}={value}" for name, value in fields.items())
        first, newline, rest = message.partition("\n")
        return f"{time.astimezone():%H:%M:%S} {record.levelname:<7} {first}{details}{newline}{rest}"


def start_logging(settings: Settings) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(Formatter(settings.log_format == "json"))
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.getLogger("webbamt").setLevel(settings.log_level.upper())
