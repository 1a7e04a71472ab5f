"""Chromium, kept to this machine, and pages that note whatever goes wrong in them."""

from contextlib import contextmanager

from playwright.sync_api import sync_playwright

from tests.support.programs import need

QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-domain-reliability",
    "--disable-sync",
    "--no-first-run",
    "--no-pings",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
]
LAPTOP = {"viewport": {"width": 1440, "height": 860}}
PHONE = {"viewport": {"width": 390, "height": 800}, "has_touch": True, "is_mobile": True}
REPORT_VIOLATIONS = """addEventListener("securitypolicyviolation",
    (event) => console.error(`Policy violation: ${event.violatedDirective} ${event.blockedURI}`))"""


@contextmanager
def chromium():
    path = need("chromium")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=QUIET)
        try:
            yield browser
        finally:
            browser.close()


def watch(page, url):
    """A list that grows with the page's errors, policy violations, alerts and requests to other hosts."""
    faults = []
    own = (f"{url}/", f"blob:{url}/", "data:")
    page.add_init_script(REPORT_VIOLATIONS)
    page.on("console", lambda message: message.type == "error" and faults.append(message.text))
    page.on("pageerror", lambda error: faults.append(error.stack or str(error)))
    page.on("dialog", lambda dialog: (faults.append(f"Alert: {dialog.message}"), dialog.dismiss()))
    page.on("request", lambda request: request.url.startswith(own) or faults.append(request.url))
    return faults


def swipe(element, start, end):
    """Drag a finger across an element, between two shares of its width. It may turn into a scroll."""
    element.scroll_into_view_if_needed()
    box, session = element.bounding_box(), element.page.context.new_cdp_session(element.page)
    for step, kind in enumerate(["touchStart", *["touchMove"] * 5]):
        share = start + (end - start) * step / 5
        point = {"x": box["x"] + share * box["width"], "y": box["y"] + box["height"] / 2}
        session.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [point]})
    session.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
