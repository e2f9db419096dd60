"""The dashboard in a process of its own, and headless Chromium to look at it.

With the fixtures `tab` and `dashboard`, `tab.goto(dashboard.at("recall", q="billing"))` shows the
test's own data folder. The test fails on any console error, which a breach of the content policy
is too, and on any request that leaves our server.
"""

import json
import shutil
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from http.client import HTTPConnection
from urllib.parse import urlencode, urlsplit

import pytest

from support.prerequisites import missing

FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
WAIT_MILLISECONDS_MAX = 20_000
MARKUP = "<img src=x onerror=alert(1)><script>alert(2)</script>"


class Dashboard:
    def __init__(self, process):
        self.process = process
        self.url = process.stdout.readline().strip()
        assert self.url.startswith("http://"), "the dashboard did not start"
        self.origin, _, self.token = self.url.partition("/?token=")
        self.port = urlsplit(self.origin).port

    def at(self, page, **state):
        return f"{self.url}#/{page}?{urlencode(state)}".rstrip("?")


@contextmanager
def serving(*options, **popen):
    command = [sys.executable, "-m", "mnemolog.cli", "dashboard", *(options or ["--no-open"])]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, **popen) as process:
        try:
            yield Dashboard(process)
        finally:
            process.kill()


@contextmanager
def launched():
    from playwright.sync_api import expect, sync_playwright

    if not (path := shutil.which("chromium") or shutil.which("chromium-browser")):
        missing("chromium is not on PATH")
    expect.set_options(timeout=WAIT_MILLISECONDS_MAX)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=FLAGS)
        try:
            yield browser
        finally:
            browser.close()


@contextmanager
def watched(browser, **options):
    """A page. A test that provokes a refusal takes it out of `page.problems`."""
    defaults = {"viewport": {"width": 1280, "height": 800}, "timezone_id": "UTC"}
    with browser.new_context(**defaults | options) as context:
        context.set_default_timeout(WAIT_MILLISECONDS_MAX)
        page, hosts = context.new_page(), set()
        problems = page.problems = []
        page.on("console", lambda line: _is_problem(line) and problems.append(line.text))
        page.on("pageerror", lambda error: problems.append(str(error)))
        page.on("dialog", lambda dialog: (problems.append("a dialog opened"), dialog.dismiss()))
        page.on("request", lambda request: hosts.add(_host(request.url)))
        yield page
        assert problems == [], problems
        hosts.discard(None)
        assert len(hosts) <= 1 and all(host.startswith("127.0.0.1:") for host in hosts), hosts


def _is_problem(line):
    """A page polls for changes to the last, and its server may be the first to go."""
    polled = urlsplit(line.location["url"]).path == "/changes"
    return line.type == "error" and not (polled and "net::ERR_" in line.text)


def _host(url):
    return None if url.startswith(("file:", "data:", "blob:")) else urlsplit(url).netloc


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    """One for a module, since Playwright's event loop would be in the way of other tests."""
    with pytest.MonkeyPatch.context() as patch, ExitStack() as held:
        home = str(tmp_path_factory.mktemp("browser"))
        for name in ("HOME", "XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME"):
            patch.setenv(name, home)
        started = held.enter_context(launched())
        patch.undo()
        yield started


@pytest.fixture
def tab(browser):
    with watched(browser) as page:
        yield page


@pytest.fixture
def dashboard(scratch_home):
    with serving() as server:
        yield server


def part(tab, name):
    return tab.get_by_role("region", name=name, exact=True)


def refused(tab):
    """The browser logs each reply that is not a success."""
    assert tab.problems and all("Failed to load resource" in each for each in tab.problems)
    tab.problems.clear()


def ask(server, path, body=None, *, method=None, bearer=True, **headers):
    """The reply, with its `text`."""
    headers = {name.replace("_", "-"): value for name, value in headers.items()}
    if bearer:
        headers["Authorization"] = f"Bearer {server.token}"
    connection = HTTPConnection("127.0.0.1", server.port, timeout=60)
    body = json.dumps(body) if isinstance(body, dict) else body
    connection.request(method or ("GET" if body is None else "POST"), path, body, headers)
    reply = connection.getresponse()
    reply.text = reply.read().decode()
    connection.close()
    return reply


def result_of(server, path, body=None, **options):
    reply = ask(server, path, body, **options)
    assert reply.status == 200, reply.text
    return json.loads(reply.text)
