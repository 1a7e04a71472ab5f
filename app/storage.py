"""The file store: a folder or an S3 bucket.

Keys are made by the service and never from a user's text. A file is never changed once it is written,
and nothing refers to it until it is whole.
"""

import os
import shutil
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

from pyarrow import fs

from webbamt.app.settings import MB, Settings


class Storage:
    def __init__(self, settings: Settings) -> None:
        url = settings.storage_url or str(settings.data_dir / "files")
        self.system, self.root = fs.FileSystem.from_uri(
            url if "://" in url else Path(url).expanduser().resolve()
        )
        self.root = self.root.rstrip("/")
        self.is_local = isinstance(self.system, fs.LocalFileSystem)
        if self.is_local:
            Path(self.root).mkdir(mode=0o700, parents=True, exist_ok=True)

    def _path(self, key: str) -> str:
        return f"{self.root}/{key}".rstrip("/")

    def write(self, key: str, source: IO[bytes]) -> None:
        """Stream `source` into the store, and return once it would survive a power cut."""
        if not self.is_local:
            with self.system.open_output_stream(self._path(key), compression=None) as target:
                shutil.copyfileobj(source, target, MB)
            return
        path = Path(self._path(key))
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("wb") as file:
            shutil.copyfileobj(source, file, MB)
            file.flush()
            os.fsync(file.fileno())

    def move_in(self, key: str, path: Path) -> None:
        """Store a finished file, without copying it where that can be avoided."""
        # Windows syncs only a file that is open for writing, and moves only one that is closed.
        with path.open("r+b") as file:
            if not self.is_local or path.stat().st_dev != Path(self.root).stat().st_dev:
                self.write(key, file)
                return
            os.fsync(file.fileno())
        Path(self._path(key)).parent.mkdir(parents=True, exist_ok=True)
        shutil.move(path, self._path(key))

    def open(self, key: str) -> Any:
        """A seekable pyarrow file, to use in a `with` block."""
        return self.system.open_input_file(self._path(key))

    def read(self, key: str) -> bytes:
        with self.open(key) as file:
            return bytes(file.read())

    def fetch(self, key: str, scratch: Path) -> Path:
        """A path on this machine from which the file can be read: itself, or a copy under `scratch`."""
        if self.is_local:
            return Path(self._path(key))
        copy = scratch / key
        if not copy.exists():
            copy.parent.mkdir(parents=True, exist_ok=True)
            with self.open(key) as file:
                file.download(str(copy))
        return copy

    def keys(self, folder: str) -> list[str]:
        found = self.system.get_file_info(
            fs.FileSelector(self._path(folder), recursive=True, allow_not_found=True)
        )
        return sorted(entry.path.removeprefix(f"{self.root}/") for entry in found if entry.is_file)

    def remove(self, folder: str) -> None:
        with suppress(FileNotFoundError):
            self.system.delete_dir(self._path(folder))

    def check(self) -> None:
        """Raise OSError unless the store can be reached."""
        top = self.root if self.is_local else self.root.split("/")[0]
        if self.system.get_file_info(top).type != fs.FileType.Directory:
            raise FileNotFoundError(f"The folder or bucket {top} does not exist.")
