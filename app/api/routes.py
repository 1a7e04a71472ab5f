"""Every route about data sets, networks and outputs. The application mounts them behind sign-in."""

from fastapi import APIRouter

from webbamt.app.api import datasets, effects, layouts, networks, outputs, questions, reports

router = APIRouter()
for module in (datasets, networks, questions, effects, outputs, reports, layouts):
    router.include_router(module.router)
