"""A network from a file in any of the formats, which is told by its content."""

import gzip
import io
import re
import zlib

from webbamt.core.base.errors import InputError
from webbamt.core.io import model_file
from webbamt.core.io.formats import bif, net, xdsl, xml_tree, xmlbif
from webbamt.core.io.formats.catalog import MAX_BYTES
from webbamt.core.io.formats.discrete import NetworkBuilder, fault, shown, to_network
from webbamt.core.io.formats.names import restore
from webbamt.core.io.reading.decoding import detect
from webbamt.core.network import Network

_KNOWN = "Networks are imported from BIF, XMLBIF, Hugin NET, GeNIe XDSL and webbamt's JSON"
_LEAD = rb"[\s\x00\xef\xbb\xbf\xfe\xff]*+"
"""White space, and the byte order marks and padding of UTF-8 and UTF-16."""
_FIRST_BLOCK = re.compile(
    r"^[ \t]*+(?:(?P<bif>network\b[^{\n]*+\s*+\{|variable\s|probability\s*+\()"
    r"|net\b|class\s|(?:discrete +|continuous +)?node\s|potential\s*+\()",
    re.MULTILINE,
)


def read_network(data: bytes, filename: str = "", max_bytes: int = MAX_BYTES) -> Network:
    """`filename` settles the format only if the content does not. `max_bytes` applies after unpacking."""
    data = _unpacked(data, max_bytes)
    if re.match(_LEAD + rb"\{", data):
        return model_file.loads(_decoded(data)[0].encode())
    builder = _read_xml(data) if re.match(_LEAD + b"<", data) else _read_text(data, filename)
    nodes, notes = builder.finish()
    return to_network(restore(nodes), notes)


def _unpacked(data: bytes, max_bytes: int) -> bytes:
    if data.startswith(b"\x1f\x8b"):
        unpacked = io.BytesIO()
        try:
            with gzip.open(io.BytesIO(data)) as packed:
                while unpacked.tell() <= max_bytes and unpacked.write(packed.read(2**18)):
                    pass
        except (OSError, EOFError, zlib.error):
            raise InputError("The gzip file is damaged or cut off.") from None
        data = unpacked.getvalue()
    if len(data) > max_bytes:
        raise InputError(f"The network file is larger than {max_bytes:,} bytes, which is the limit.")
    if not data or data.isspace():
        raise InputError("The file is empty.")
    return data


def _read_xml(data: bytes) -> NetworkBuilder:
    root = xml_tree.parse(data)
    if root.tag not in ("bif", "smile"):
        raise fault(root.line, f"the XML starts with {shown(root.tag)}, not 'BIF' or 'smile'. {_KNOWN}")
    return xmlbif.read(root, len(data)) if root.tag == "bif" else xdsl.read(root, len(data))


def _decoded(data: bytes) -> tuple[str, list[str]]:
    """The text, and a note if its encoding is a guess. Older programs save in a Windows code page."""
    encoding = detect(data)
    try:
        text = data.decode(encoding.name).removeprefix("\ufeff")
    except UnicodeError:
        raise InputError(f"The file is not text. {_KNOWN}.") from None
    note = f"The file was read as {encoding.name}. If names look wrong, save it as UTF-8."
    return text, [note] if encoding.choices else []


def _read_text(data: bytes, filename: str) -> NetworkBuilder:
    text, notes = _decoded(data)
    first, name = _FIRST_BLOCK.search(text), filename.lower().removesuffix(".gz")
    if not first and not name.endswith((".bif", ".net")):
        raise InputError(f"This is not a network file. {_KNOWN}.")
    builder = bif.read(text) if (first["bif"] if first else name.endswith(".bif")) else net.read(text)
    builder.notes += notes
    return builder
