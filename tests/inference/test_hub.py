"""The real client, against a stand-in for the hub on loopback."""

import hashlib
import json
import os
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlparse

import pytest

from tests.helpers import ROOT, SOCCER, python
from tests.inference.simcc_models import write_simcc

pytest.importorskip("huggingface_hub", reason="the hub extra is not installed")

STORED, COMMIT = ROOT / "tests/stored/format_1", "a" * 40
FILES = {"model.onnx": (STORED / "pose.onnx").read_bytes(), "checkpoint-9.keras": b"large"}


class Hub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        path = urlparse(self.path).path
        self.server.asked.append(path)
        body = FILES.get(path.rpartition("/")[2])
        if "/tree/" in path:
            body = json.dumps(
                [
                    {"type": "file", "path": name, "size": len(content), "oid": COMMIT}
                    for name, content in FILES.items()
                ]
            ).encode()
        elif path.startswith("/api/"):
            files = [{"rfilename": name} for name in FILES]
            body = json.dumps({"id": "lab/arrows", "sha": COMMIT, "siblings": files}).encode()
        found = body is not None and "/lab/arrows" in path
        body = body if found else b""
        self.send_response(200 if found else 404)
        headers = {"X-Repo-Commit": COMMIT, "ETag": hashlib.sha1(body).hexdigest()}
        for name, value in {**headers, "Content-Length": len(body)}.items():
            self.send_header(name, value)
        self.end_headers()
        return body

    def do_GET(self):
        self.wfile.write(self.do_HEAD())


@pytest.fixture
def hub(tmp_path):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.asked = []
        threading.Thread(target=server.serve_forever, daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}"
        server.env = {
            # The machine's own settings are for another hub.
            **{name: value for name, value in os.environ.items() if not name.startswith("HF_")},
            "HF_ENDPOINT": address,
            "HF_HOME": str(tmp_path),
            "HF_TOKEN": "",
        }
        yield server
        server.shutdown()


def command(hub, *arguments):
    code = "import sys; from keras_paf.cli import main; sys.stderr = sys.stdout; main(sys.argv[1:])"
    return python(code, *arguments, env=hub.env)


@pytest.mark.slow
@pytest.mark.parametrize(
    "address", ["hf://lab/arrows", "hf://models/lab/arrows@refs/pr/1/model.onnx"]
)
def test_an_address_works_as_a_path_does(hub, address):
    assert "Found 2 individuals" in command(
        hub, "predict", STORED / "photo.png", "--model", address
    )
    assert not any("checkpoint" in path for path in hub.asked)
    assert any("refs%2Fpr%2F1" in path for path in hub.asked) == ("@" in address)


@pytest.mark.slow
def test_a_missing_model_is_named_and_convert_fetches_too(hub, tmp_path):
    assert "keras-paf: hf://lab/none: " in command(
        hub, "predict", STORED / "photo.png", "--model", "hf://lab/none"
    )
    printed = command(hub, "convert", "hf://lab/arrows/checkpoint-9.keras", tmp_path / "a.keras")
    assert "checkpoint-9.keras: it is n" in printed  # Fetched, and found to be no weights file.


@pytest.mark.slow
def test_a_published_refiner_has_an_address_too(hub, tmp_path, monkeypatch):
    monkeypatch.setitem(FILES, "rtm.onnx", write_simcc(tmp_path / "rtm.onnx").read_bytes())
    printed = command(hub, "predict", SOCCER, "--refiner", "hf://lab/arrows/rtm.onnx")
    assert "Found 3 people" in printed
    assert any(path.endswith("rtm.onnx") for path in hub.asked)
