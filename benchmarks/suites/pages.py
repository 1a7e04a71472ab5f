"""The time from a click on a state to the repainted network, in Chromium against a real server."""

from collections.abc import Iterator
from statistics import median
from typing import Any

from playwright.sync_api import Page

from benchmarks.harness import Figure, Inputs
from tests.support.browser import LAPTOP, chromium
from tests.support.service import running_service

# Runs in the page: from the click to the end of the first frame that shows the answer.
STOPWATCH = """() => {
    const canvas = document.querySelector(".canvas");
    window.lap = new Promise((resolve) => addEventListener("click", ({timeStamp}) => {
        const observer = new MutationObserver(() => {
            if (canvas.hasAttribute("aria-busy")) return;
            observer.disconnect();
            requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - timeStamp)));
        });
        observer.observe(canvas, {attributeFilter: ["aria-busy"]});
    }, {once: true, capture: true}));
}"""
CLICKS = 12


def clicks(page: Page, network: dict[str, Any], target: int, what: str) -> Figure:
    """Observe the likeliest state of one node after another, clearing the scenario after every third."""
    page.goto(f"/networks/{network['id']}")
    page.get_by_label("Full").check()
    cards = page.locator(".canvas .node:has(.state)")
    cards.first.wait_for()
    laps = []
    for number in range(CLICKS):
        states = cards.nth((number + number // 3) % cards.count()).locator(".state")
        widths = states.locator(".fill").evaluate_all("(bars) => bars.map((bar) => bar.width.baseVal.value)")
        page.evaluate(STOPWATCH)
        states.nth(widths.index(max(widths))).click()
        laps.append(page.evaluate("window.lap"))
        if number % 3 == 2:
            page.get_by_role("button", name="Clear", exact=True).click()
    return Figure(
        work=f"Click to repaint, {what}: {network['name']} ({network['node_count']} nodes)",
        target=f"{target} ms",
        measured=f"{max(laps):.0f} ms",
        met=max(laps) <= target,
        detail=f"The slowest of {CLICKS} clicks on full cards; the median is {median(laps):.0f} ms.",
    )


def run(inputs: Inputs) -> Iterator[Figure]:
    with running_service(inputs.scratch / "pages") as server, chromium() as browser:

        def make(path: str, **request: Any) -> Any:
            return server.client.post(f"/api/v1{path}", params={"wait": 280}, **request).json()

        page = browser.new_context(base_url=server.url, **LAPTOP).new_page()
        page.set_default_timeout(120_000)
        page.goto(server.link)
        page.wait_for_url(f"{server.url}/")
        for name in ("alarm",) if inputs.quick else ("alarm", "hailfinder"):
            file = inputs.networks / f"{name}.bif.gz"
            network = make("/networks/import", files={"file": (file.name, file.read_bytes())})
            yield clicks(page, network, 100, "discrete")
        for name in ("penguins",) if inputs.quick else ("adult", "bank_marketing"):
            file = inputs.tables / f"{name}.csv"
            dataset = make("/datasets", files={"file": (file.name, file.read_bytes())})
            yield clicks(
                page, make("/networks", json={"dataset": dataset["id"], "report": False}), 500, "mixed"
            )
