"""`mnemolog dashboard` over real HTTP: the API, each guard, and the process's life."""

import json
import os
import signal
import socket
import stat
import threading
import time
import tomllib
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from mnemolog.commands import Memory
from mnemolog.commands.execution.catalog import OPERATIONS
from mnemolog.commands.runtime.limits import REQUEST_BYTES_MAX
from mnemolog.commands.runtime.operation import Read
from support.browser import ask, result_of, serving
from support.cli import imported, mnemolog
from support.facts import arguments_for, tell
from support.prerequisites import REPOSITORY


def eventually(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_get_and_post_give_what_the_operation_gives(dashboard, memory):
    tell(memory, "billing:System --owned_by--> Inès:Person")
    tell(memory, "billing:System --uses--> Stripe:Concept", dataset="other")
    arguments = {
        "query": "billing Inès",
        "limit": 3,
        "explain": True,
        "datasets": ["other", "user"],
    }
    expected = memory.call("recall", arguments)
    assert [fact["target"] for fact in expected["facts"]] == ["Stripe"]
    assert result_of(dashboard, "/api/recall", arguments) == expected
    query = "query=billing+In%C3%A8s&limit=3&explain=true&datasets=other&datasets=user"
    assert result_of(dashboard, f"/api/recall?{query}") == expected
    assert result_of(dashboard, "/api/log", "") == memory.call("log")


def test_a_continuation_and_the_servers_token_share_a_query(dashboard, memory):
    memory.remember(
        **arguments_for(*(f"job {n}:System --part_of--> billing:System" for n in range(30)))
    )
    first = result_of(dashboard, "/api/log?max_bytes=4000")
    path = f"/api/continue_result?token={dashboard.token}&token={first['continuation']}"
    following = result_of(dashboard, path, bearer=False)
    assert following["events"][0]["seq"] == first["events"][-1]["seq"] - 1


def test_only_reads_are_served_and_bad_input_is_named(dashboard, memory, data_dir):
    for name, operation in OPERATIONS.items():
        if not issubclass(operation, Read):
            assert ask(dashboard, f"/api/{name}", {"source_text": "a note"}).status == 403
    assert not (data_dir / "datasets").exists()
    tell(memory, "billing:System --owned_by--> Ines:Person")
    for path, body, status, words in [
        ("/api/recal", None, 404, "did you mean"),
        ("/api/recall", None, 400, "query"),
        ("/api/recall", "{", 400, "not valid JSON"),
        ("/api/recall", "[1]", 400, "object"),
        ("/api/recall", b"\xff", 400, "not valid JSON"),
        ("/api/log?limit=many", None, 400, "limit"),
        ("/api/log?limit=1&limit=2", None, 400, "give it once"),
        ("/api/log?limt=1", None, 400, "limt"),
        ("/api/log?limit=1", {}, 400, "in the body"),
        ("/api/log?dataset=../x", None, 400, "cannot name a dataset"),
        ("/api/history?entity=nobody", None, 404, "nobody"),
        ("/api/log", " " * (REQUEST_BYTES_MAX + 1), 413, "split it"),
        ("/", {}, 405, "use GET"),
        ("/static/../app.py", None, 404, "the page is at /"),
        ("/static/%2e%2e/%2e%2e/vendor/README.md", None, 404, "the page is at /"),
    ]:
        reply = ask(dashboard, path, body)
        assert (reply.status, path) == (status, path)
        assert words in json.loads(reply.text)["message"]


def test_nothing_answers_without_the_token_or_to_another_site(dashboard):
    cookie = f"mnemolog-{dashboard.port}={dashboard.token}"
    for path, without in [("/", 200), ("/static/main.js", 200), ("/api/list_datasets", 401)]:
        for query, options, status in [
            ("", {}, 200),
            (f"?token={dashboard.token}", {"bearer": False}, 200),
            ("", {"bearer": False, "Cookie": cookie}, without),
            ("", {"bearer": False}, without),
            ("?token=", {"bearer": False}, without),
            ("?token=%C3%A9", {"bearer": False}, without),
            (f"?token={dashboard.token[:-1]}", {"bearer": False}, without),
            ("", {"Host": f"rebound.invalid:{dashboard.port}"}, 421),
            ("", {"Origin": "http://other.invalid"}, 403),
            ("", {"Origin": "null", "method": "OPTIONS"}, 403),
        ]:
            reply = ask(dashboard, path + query, **options)
            assert reply.status == status, (path, query, options)
            policy = reply.headers["Content-Security-Policy"]
            assert "default-src 'none'" in policy and "unsafe" not in policy
            assert reply.headers["X-Content-Type-Options"] == "nosniff"
            assert reply.headers["Referrer-Policy"] == "no-referrer"
            assert reply.headers["Cache-Control"] == "no-store"
            assert not [name for name in reply.headers if name.lower().startswith("access-control")]
            assert dashboard.token not in reply.text + str(reply.headers)


@pytest.fixture
def neighbour():
    """Another program on this machine, which notes the headers that it is sent."""

    class Noting(BaseHTTPRequestHandler):
        def do_GET(self):
            server.seen.append(dict(self.headers))
            self.send_response(200)
            self.end_headers()
            self.wfile.write(b"another program")

    with ThreadingHTTPServer(("127.0.0.1", 0), Noting) as server:
        server.seen = []
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def test_nothing_that_the_browser_tells_another_port_opens_the_api(dashboard, browser, neighbour):
    with browser.new_context() as context:
        page = context.new_page()
        page.goto(dashboard.at("ledger"))
        page.get_by_text("No commits yet").wait_for()
        other = f"http://127.0.0.1:{neighbour.server_port}/"
        page.evaluate("url => { location.href = url }", other)
        page.get_by_text("another program").wait_for()
        assert dashboard.token not in page.evaluate("JSON.stringify([localStorage, window.name])")
    assert neighbour.seen and dashboard.token not in str(neighbour.seen)
    sent = {name: value for name, value in neighbour.seen[0].items() if name != "Host"}
    assert ask(dashboard, "/api/list_datasets", bearer=False, **sent).status == 401


def test_a_reload_and_a_new_tab_work_and_an_old_link_spoils_neither(dashboard, browser):
    with browser.new_context() as context:
        first, second = context.new_page(), context.new_page()
        second.goto(f"{dashboard.origin}/#/ledger")
        second.get_by_text("Open the link that").first.wait_for()
        first.goto(dashboard.at("ledger"))
        first.get_by_text("No commits yet").wait_for()
        assert dashboard.token not in first.url
        second.goto(f"{dashboard.origin}/?token=of-an-earlier-launch#/ledger")
        second.get_by_text("Open the link that").first.wait_for()
        with context.expect_page() as opened:
            first.get_by_role("link", name="Ledger").click(modifiers=["ControlOrMeta"])
        first.reload()
        for page in (first, opened.value):
            page.get_by_text("No commits yet").wait_for()


def test_a_signal_ends_it_cleanly_and_each_launch_has_its_own_token(tmp_path):
    tokens, port = set(), "0"
    environment = os.environ | {"PYTHONPROFILEIMPORTTIME": "1", "MNEMOLOG_TOKEN": "x" * 32}
    for stop in (signal.SIGINT, signal.SIGTERM):
        with (
            (tmp_path / "stderr").open("w") as stderr,
            serving("--no-open", "--port", port, env=environment, stderr=stderr) as server,
        ):
            assert port in ("0", str(server.port))
            assert result_of(server, "/api/list_datasets")["datasets"] == []
            server.process.send_signal(stop)
            assert server.process.wait(30) == 0
        tokens.add(server.token)
        port, errors = str(server.port), (tmp_path / "stderr").read_text()
        assert "starlette" in imported(errors) and "mcp" not in imported(errors)
        assert [line for line in errors.splitlines() if not line.startswith("import time")] == []
    assert len(tokens) == 2


def test_a_port_in_use_is_refused():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        outcome = mnemolog(f"dashboard --no-open --port {taken.getsockname()[1]}")
    assert (outcome.code, outcome.out) == (1, "") and "is in use" in outcome.err


def test_the_browser_gets_a_private_file_and_never_the_token(tmp_path, tab):
    script, told = tmp_path / "browser", tmp_path / "told"
    script.write_text(f'#!/bin/sh\necho "$@" > {told}.new; mv {told}.new {told}\n')
    script.chmod(0o700)
    with serving("--port", "0", env=os.environ | {"BROWSER": str(script)}) as server:
        eventually(told.exists)
        address = told.read_text().strip()
        file = Path(urlsplit(address).path)
        assert server.token not in address and stat.S_IMODE(file.stat().st_mode) == 0o600
        tab.goto(address)
        tab.get_by_role("link", name="Ledger").click()
        tab.get_by_text("No commits yet").wait_for()
        assert tab.reload().status == 200
        tab.get_by_text("No commits yet").wait_for()
        tab.goto("about:blank")
        server.process.terminate()
        assert server.process.wait(30) == 0
    assert not file.exists()


def test_the_backlog_is_embedded_between_calls(real_model):
    Memory().remember(source_text="Billing closes its books at night.")

    def pending(server):
        return result_of(server, "/api/health")["datasets"][0].get("pending_embeddings")

    with serving() as server:
        assert pending(server) != 0
        result_of(server, "/api/log")
        eventually(lambda: pending(server) == 0)


@pytest.mark.parametrize("folder", ["cli/dashboard/static", "cli/vendor"])
def test_the_package_data_covers_every_file(folder):
    settings = tomllib.loads((REPOSITORY / "pyproject.toml").read_text())
    patterns = settings["tool"]["setuptools"]["package-data"]["mnemolog.cli"]
    packed = {path for pattern in patterns for path in (REPOSITORY / "cli").glob(pattern)}
    files = {path for path in (REPOSITORY / folder).rglob("*") if path.is_file()}
    assert files and files <= packed
