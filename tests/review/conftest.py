import shutil
import threading

import pytest

import tugofwar as tow


class Served:
    """The server of a session, in a thread, with a ``Session`` of its own on the same file."""

    def __init__(self, path):
        self.path, self.session = path, tow.Session(path, annotator="a")
        self.start()

    def start(self):
        from tugofwar.review.server import Listener, Server

        self._listener = Listener(None)
        self._server = Server(tow.Session(self.path)._work, self._listener, "a")
        self.address = self._server.address
        self._thread = threading.Thread(target=self._server.run_until_stopped)
        self._thread.start()

    def stop(self):
        with self._listener:
            self._server.should_exit = True
            self._thread.join()

    @property
    def given(self):
        answers = self.session._work.answers()
        return {row: answers.names[k] for row, k in enumerate(answers.given) if k >= 0}


@pytest.fixture
def serve(tmp_path):
    pytest.importorskip("uvicorn")
    servers = []

    def start(data, labels=None, **options):
        path = tmp_path / f"work{len(servers) or ''}.tow"
        tow.Session.create(path, data, annotator="a", **options).label(labels or {})
        servers.append(Served(path))
        return servers[-1]

    yield start
    for server in servers:
        server.stop()


@pytest.fixture
def texts(serve, tickets):
    """The tickets, with three labels on each topic."""
    return serve(tickets[["body", "y"]], text_column="body", label_column="y", encoder="tfidf")


@pytest.fixture(scope="module")
def browser():
    api = pytest.importorskip("playwright.sync_api")
    if not (program := shutil.which("chromium")):
        pytest.skip("chromium is not installed")
    with api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def page(browser):
    """It fails the test if a script fails, or anything is asked of another host."""
    faults = []
    with browser.new_context(viewport={"width": 1366, "height": 768}) as context:
        page, local = context.new_page(), ("http://127.0.0.1:", "blob:http://127.0.0.1:")
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", lambda asked: asked.url.startswith(local) or faults.append(asked.url))
        yield page
    assert not faults
