"""Quality reports, and the comparison of two networks."""

from webbamt.app.db.models import Network, Report
from webbamt.app.errors import Conflict, NotFound
from webbamt.app.services.loaded import load
from webbamt.app.services.networks import latest_report, recipe, summary
from webbamt.app.services.stored import details
from webbamt.app.services.views import ComparisonView, ReportView
from webbamt.app.services.work import work_fields
from webbamt.app.services.workspace import Workspace
from webbamt.core import analysis


def _learned(mine: Workspace, id: str, refusal: type[Conflict | NotFound]) -> Network:
    network = mine.ready(Network, id)
    if network.params["source"] == "imported":
        raise refusal(
            "An imported network has no data to be judged on. Learn from a data set with `graph_from`."
        )
    return network


def find(mine: Workspace, id: str) -> Report:
    report = latest_report(mine, _learned(mine, id, NotFound))
    if report is None:
        raise NotFound("The network has no quality report. POST to this address to start one.")
    return report


def start(mine: Workspace, id: str) -> Report:
    """The network's report, queued anew if there is none or it came to nothing."""
    network = _learned(mine, id, Conflict)
    report = latest_report(mine, network)
    if report and report.status not in ("failed", "cancelled"):
        return report
    inputs = recipe(mine, network, "A report")
    if report:
        return mine.submit(report, "report", inputs, priority="background")
    return mine.create(Report, network.name, "report", inputs, parent=network, priority="background")


def _result(mine: Workspace, report: Report | None) -> analysis.Report | None:
    return details(mine, report, analysis.Report) if report and report.folder else None


def view(mine: Workspace, report: Report) -> ReportView:
    return ReportView(network=report.parent_id, result=_result(mine, report), **work_fields(report))


def comparison(mine: Workspace, id: str, other: str) -> ComparisonView:
    from webbamt.core.analysis import compare

    first, second = mine.ready(Network, id), mine.ready(Network, other)
    return ComparisonView(
        first=summary(first),
        second=summary(second),
        graph=compare(load(mine, first), load(mine, second)),
        reports=(_result(mine, latest_report(mine, first)), _result(mine, latest_report(mine, second))),
    )
