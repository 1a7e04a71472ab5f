"""Tables that are packed with gzip or in a zip archive."""

import gzip
import io
import zipfile
import zlib
from dataclasses import replace
from pathlib import PurePosixPath
from typing import IO, NamedTuple

from webbamt.core.base.errors import InputError
from webbamt.core.base.wording import listed, shown
from webbamt.core.io.reading.options import Limits
from webbamt.core.io.reading.raw import Raw, check_bytes

GZIP, ZIP = b"\x1f\x8b", b"PK\x03\x04"
ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError)
WORKBOOK_PARTS = {"[Content_Types].xml", "xl/workbook.xml", "META-INF/manifest.xml", "mimetype"}
TABLE_SUFFIXES = {".csv", ".tsv", ".json", ".jsonl", ".ndjson", ".xlsx", ".ods", ".parquet"}
TABLE_SUFFIXES |= {".sav", ".zsav", ".dta"}


class Unpacked(NamedTuple):
    data: bytes
    name: str | None = None
    names: tuple[str, ...] = ()
    """The file that was taken from an archive of several, and all of them."""

    def noted(self, raw: Raw, chosen: str | None) -> Raw:
        """The files of an archive are offered as sheets are, unless the one that was read has sheets."""
        if self.name is None:
            return raw
        if chosen != self.name:
            others = listed(name for name in self.names if name != self.name)
            note = f"Read {shown(self.name)} from the archive. To read another file ({others}), set `sheet`."
            raw = replace(raw, notes=[note, *raw.notes])
        if len(raw.sheets) > 1:
            return raw
        return replace(raw, sheets=self.names, settings=raw.settings.model_copy(update={"sheet": self.name}))


def unpacked(data: bytes, chosen: str | None, limits: Limits) -> Unpacked:
    """The file within the packing, if there is any."""
    if data.startswith(GZIP):
        try:
            data = _contents(gzip.GzipFile(fileobj=io.BytesIO(data)), limits)
        except (EOFError, OSError, zlib.error):
            raise InputError("The gzip file is cut off or damaged. Pack or upload it again.") from None
    try:
        if not _is_packed(data):
            return Unpacked(data)
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            found = _from_archive(archive, chosen, limits)
        if _is_packed(found.data):
            raise InputError("The zip archive holds another archive. Unpack it first.")
        return found
    except InputError:
        raise
    except ZIP_ERRORS:
        raise InputError("The zip archive or workbook is cut off or damaged. Upload it again.") from None


def _is_packed(data: bytes) -> bool:
    """A workbook is a zip archive too, but is read whole."""
    if not data.startswith(ZIP):
        return data.startswith(GZIP)
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return WORKBOOK_PARTS.isdisjoint(archive.namelist())


def _from_archive(archive: zipfile.ZipFile, chosen: str | None, limits: Limits) -> Unpacked:
    """The chosen file, or else the largest one that is named as a table is."""
    files = {
        member.filename: member
        for member in archive.infolist()
        if not member.is_dir() and not PurePosixPath(member.filename).name.startswith(".")
    }
    if not files:
        raise InputError("The zip archive holds no file.")
    member = files.get(chosen or "") or max(
        files.values(),
        key=lambda member: (
            PurePosixPath(member.filename.lower()).suffix in TABLE_SUFFIXES,
            member.file_size,
        ),
    )
    # Other methods unpack a piece whole, however large it turns out to be.
    if member.flag_bits & 1 or member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise InputError(
            f"{shown(member.filename)} is locked by a password, or packed by a rare method. Unpack it first."
        )
    data = _contents(archive.open(member), limits)
    return Unpacked(data, member.filename, tuple(files)) if len(files) > 1 else Unpacked(data)


def _contents(packed: IO[bytes] | gzip.GzipFile, limits: Limits) -> bytes:
    contents = io.BytesIO()
    with packed:
        while piece := packed.read(2**22):
            check_bytes(contents.tell() + len(piece), limits)
            contents.write(piece)
    return contents.getvalue()
