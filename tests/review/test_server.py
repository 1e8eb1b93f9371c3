import http.client
import io
import json
import signal
import socket
import subprocess
import sys
from urllib.parse import urlsplit

import numpy as np
import openpyxl
import pandas as pd
import pytest
from PIL import Image

import tugofwar as tow
from tugofwar.cli import main


def ask(address, path, body=None, **headers):
    """A path with no leading slash follows the token."""
    parts = urlsplit(address)
    connection = http.client.HTTPConnection(parts.netloc, timeout=60)
    try:
        path = path if path.startswith("/") else parts.path + path
        body = body if body is None or isinstance(body, bytes) else json.dumps(body)
        headers = {name.replace("_", "-"): value for name, value in headers.items()}
        connection.request("GET" if body is None else "POST", path, body, headers)
        response = connection.getresponse()
        return response.status, response.read()
    finally:
        connection.close()


def label(row, name, key="k"):
    return {"actions": [{"key": key, "kind": "label", "row": row, "label": name}]}


def test_only_its_own_page_is_answered(texts):
    address, before = texts.address, texts.given
    assert urlsplit(address).hostname == "127.0.0.1"
    assert ask(address, "")[0] == ask(address, "api/session")[0] == 200
    refused = [
        ask(address, "/api/actions", label(1, "x")),
        ask(address, "/"),
        ask(address, f"/{'a' * 32}/api/session"),
        ask(address, "api/actions", label(1, "x"), Host="example.org"),
        ask(address, "api/actions", label(1, "x"), Origin="http://example.org"),
        ask(address, "api/actions", label(1, "x"), Origin="http://127.0.0.1:1"),
        ask(address, "api/actions", label(1, "x"), Origin="null"),
    ]
    assert ([status for status, _ in refused], texts.given) == ([403] * 7, before)
    assert urlsplit(address).path.strip("/").encode() not in texts.path.read_bytes()


def test_a_large_request_is_refused_before_it_is_read(texts):
    status, text = ask(texts.address, "api/actions", b"", Content_Length=str(2**20 + 1))
    assert (status, b"1,048,576 bytes" in text) == (413, True)
    assert ask(texts.address, "api/actions", b"", Transfer_Encoding="chunked")[0] == 411


@pytest.mark.parametrize("body", [b"{", b"[]", b"\xff", b"[" * 10**5, {"actions": [1]}])
def test_a_malformed_request_gets_a_message(texts, body):
    assert ask(texts.address, "api/actions", body)[0] == 400


def test_an_action_counts_once_and_a_bad_one_spoils_no_other(texts):
    before, first = texts.given, label(1, "a", "first")
    ask(texts.address, "api/actions", first)
    actions = [
        label(*case)["actions"][0] for case in [(1, "b", "2"), (90, "b", "3"), (-1, "b", "4")]
    ]
    _, reply = ask(texts.address, "api/actions", {"actions": actions + first["actions"]})
    assert (list(json.loads(reply)["refused"]), texts.given) == (["3", "4"], before | {1: "b"})


def test_only_the_sessions_images_are_served(serve, tmp_path, pictures):
    pytest.importorskip("transformers")
    (folder := tmp_path / "photos").mkdir()
    for number, pixels in enumerate(pictures):
        Image.fromarray(pixels).save(folder / f"{number:02}.png")
    address = serve(folder).address
    status, data = ask(address, "api/rows/3/picture/large")
    assert np.array_equal(Image.open(io.BytesIO(data)), pictures[3])
    for path in "api/rows/12/picture/large", "photos/00.png", "../app.py", "..%2Fapp.py":
        assert ask(address, path)[0] == 404
    (folder / "04.png").write_text("a secret")
    status, data = ask(address, "api/rows/4/picture/large")
    assert (status, b"secret" in data) == (400, False)


def test_exports_keep_text_as_text(serve, tmp_path):
    bodies = ["=1+1 red rose", "red roses", "blue sky", "@blue skies"]
    frame = pd.DataFrame({"body": bodies}, ["007", "1e3", "=A1", "x"])
    served = serve(frame, {"007": "=SUM(1)", "x": "01"}, text_column="body", encoder="tfidf")

    def export(name):
        status, data = ask(served.address, f"api/export/{name}")
        assert status == 200, data
        (tmp_path / name).write_bytes(data)
        return tmp_path / name

    table = pd.read_parquet(export("table.parquet"))
    assert (table.id.tolist(), table.body.tolist()) == (frame.index.tolist(), bodies)
    assert table.label.tolist() == ["=SUM(1)", "=SUM(1)", "01", "01"]
    sheet = openpyxl.load_workbook(export("table.xlsx")).active
    assert [cell.value for cell in sheet["B"][1:]] == table.label.tolist()
    assert all(cell.data_type != "f" for row in sheet for cell in row)
    written = pd.read_csv(export("table.csv"), dtype=str)
    assert written.label.tolist() == ["'=SUM(1)", "'=SUM(1)", "01", "01"]
    assert tow.load(export("model.tow")).predict(["red rose"]).tolist() == ["=SUM(1)"]
    frame.rename_axis("id").to_parquet(rows := tmp_path / "rows.parquet")
    options = {"text_column": "body", "encoder": "tfidf", "labels": export("labels.csv")}
    again = tow.Session.create(tmp_path / "again.tow", rows, **options)
    assert again.table().label.tolist() == table.label.tolist()
    assert ask(served.address, "api/export/work.tow")[0] == 400


def test_the_command_makes_a_session_and_goes_on_with_it(tmp_path, monkeypatch, capsys):
    pytest.importorskip("uvicorn")
    monkeypatch.chdir(tmp_path)
    (tmp_path / "rows.csv").write_text("x,y\n0,low\n1,\n8,\n9,\n")
    flags = ["review", "rows.csv", "--label-column", "y", "--no-browser"]
    for count in 1, 2:
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        with subprocess.Popen([sys.executable, "-m", "tugofwar", *flags], **pipes) as server:
            try:
                address = server.stdout.readline().strip()
                assert ask(address, "api/actions", label(3, "high"))[0] == 200
            finally:
                server.send_signal(signal.SIGINT)
            said = server.communicate()[1]
        assert (server.returncode, "Traceback" in said) == (130, False)
        assert f"rows.tow, with {count} of 4 rows labelled" in said
    (tmp_path / "other.csv").write_text("x\n5\n6\n")
    with socket.create_server(("127.0.0.1", 0)) as busy:
        for more, words in [
            (["rows.csv", "-k", "2"], "made without --neighbors"),
            (["other.csv", "--project", "rows.tow"], "not other.csv"),
            (["--project", "other.csv"], "is no session"),
            (["rows.csv", "--port", str(busy.getsockname()[1])], "Choose another --port"),
            ([], "give the data"),
        ]:
            assert main(["review", *more, "--no-browser"]) == 1
            assert words in capsys.readouterr().err
