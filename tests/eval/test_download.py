import hashlib
import io
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tablellm.errors import InputError
from tablellm.eval.benchmarks import open_benchmark
from tablellm.eval.benchmarks.wikitq import WikiTQ
from tablellm.eval.download import Archive

FILES = {
    "Top/csv/0.csv": '"a"\n"1"\n',
    "Top/data/pristine-unseen-tables.tsv": "id\tutterance\tcontext\ttargetValue\nnu-0\twhat?\tcsv/0.csv\t1\n",
    "Top/page/unwanted.html": "x" * 1000,
    "Top/data/../../../../escaped.txt": "x",
}


@pytest.fixture
def serve():
    """Start a loopback server with a handler class, and return its address."""
    servers = []

    def start(handler):
        handler.log_message = lambda *_: None
        servers.append(ThreadingHTTPServer(("127.0.0.1", 0), handler))
        threading.Thread(target=servers[-1].serve_forever, args=(0.01,), daemon=True).start()
        return f"http://127.0.0.1:{servers[-1].server_port}"

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()


@pytest.fixture
def packed():
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, text in FILES.items():
            archive.writestr(name, text)
    return buffer.getvalue()


@pytest.fixture
def offer(serve, monkeypatch, packed):
    """Serve `body` as WikiTQ's archive. Returns the Range header of each request."""

    def start(body=packed, cut_first=False, resumes=True, status=200, pinned=True):
        ranges = []

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                ranges.append(self.headers["Range"])
                offset = int(ranges[-1][6:-1]) if ranges[-1] and resumes else 0
                self.send_response(416 if offset >= len(body) else 206 if offset else status)
                self.send_header("Content-Length", len(body) - offset)
                self.end_headers()
                self.wfile.write(body[:300] if cut_first and len(ranges) == 1 else body[offset:])

        checksum = hashlib.sha256(packed).hexdigest() if pinned else None
        monkeypatch.setattr(WikiTQ, "archive", Archive(f"{serve(Handler)}/w.zip", checksum, ("csv/", "data/")))
        return ranges

    return start


def ids():
    return [question.id for question in open_benchmark("wikitq").questions()]


def test_downloads_once_and_unpacks_only_what_is_needed_inside_its_folder(offer, home):
    ranges = offer()
    assert ids() == ids() == ["nu-0"]
    assert ranges == [None]
    assert not list(home.rglob("unwanted.html"))
    assert all(path.is_relative_to(home / "cache/benchmarks/wikitq") for path in home.rglob("escaped.txt"))


@pytest.mark.parametrize("resumes", [True, False])
def test_a_broken_download_carries_on(offer, resumes):
    ranges = offer(cut_first=True, resumes=resumes)
    with pytest.raises(InputError, match="bytes early"):
        ids()
    assert ids() == ["nu-0"]
    assert ranges == [None, "bytes=300-"]


def test_a_download_killed_after_its_last_byte_is_used(offer, packed, home):
    offer()
    (home / "cache/benchmarks").mkdir(parents=True)
    (home / "cache/benchmarks/wikitq.part").write_bytes(packed)
    assert ids() == ["nu-0"]


@pytest.mark.parametrize(("pinned", "message"), [(True, "SHA-256"), (False, "damaged")])
def test_a_changed_archive_is_discarded(offer, packed, pinned, message):
    offer(packed.replace(b"what?", b"when?"), pinned=pinned)
    with pytest.raises(InputError, match=message):
        ids()
    offer(pinned=pinned)
    assert ids() == ["nu-0"]


def test_a_refusal_says_what_to_put_where_and_that_works(offer, packed, home):
    ranges = offer(status=403)
    with pytest.raises(InputError, match=r"save http://\S+/w.zip as \S+wikitq.zip"):
        ids()
    (home / "cache/benchmarks/wikitq.zip").write_bytes(packed)
    assert ids() == ["nu-0"]
    assert len(ranges) == 1
