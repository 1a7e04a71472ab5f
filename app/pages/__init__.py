"""The pages. Each is a frame for one record; its script does the rest through the REST API."""

from webbamt.app.pages.routes import router

__all__ = ["router"]
