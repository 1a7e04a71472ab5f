"""A network as an SVG picture, for reports and notebooks."""

from webbamt.core.io.formats.svg.network import picture

__all__ = ["picture"]
