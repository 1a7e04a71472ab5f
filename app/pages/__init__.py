"""The pages. Each is a frame for one record; its script does the rest through the REST API."""

from webbamt.app.pages.rendering import error_page
from webbamt.app.pages.routes import router

__all__ = ["error_page", "router"]
