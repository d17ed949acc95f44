import hashlib
import shutil
import threading
from dataclasses import replace
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path
from types import SimpleNamespace

import pytest

from runspread import InputError
from runspread.metrics.tokens import nltk_data
from runspread.text import catalogue, named_sets

KEY, CONTENT = "owner/repository/data/a+b.txt", b"one\ntwo\n"


@pytest.fixture
def server(tmp_path, monkeypatch):
    """A catalogue of one file, and a loopback server that has it."""
    requests = []

    class Handler(SimpleHTTPRequestHandler):
        def log_request(self, *_details):
            requests.append(self.path)

    served = tmp_path / "www/owner/repository/abc123/data/a+b.txt"
    served.parent.mkdir(parents=True)
    served.write_bytes(CONTENT)
    entry = catalogue.Entry(KEY, "abc123", hashlib.sha256(CONTENT).hexdigest(), len(CONTENT), "CC0", "a test")
    with HTTPServer(("127.0.0.1", 0), partial(Handler, directory=tmp_path / "www")) as http:
        threading.Thread(target=http.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setattr(catalogue, "_HOST", f"http://127.0.0.1:{http.server_port}")
        monkeypatch.setattr(catalogue, "_entries", lambda: {KEY: entry})
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.delenv("RUNSPREAD_DATA_MIRROR", raising=False)
        yield SimpleNamespace(file=served, requests=requests)
        http.shutdown()


def test_a_file_is_downloaded_once_and_again_if_damaged(server, capsys):
    path = catalogue.fetch(KEY)
    assert catalogue.fetch(KEY).read_bytes() == CONTENT and len(server.requests) == 1
    assert "a test; licence: CC0" in capsys.readouterr().err
    path.write_bytes(b"one\ntwO\n")
    assert catalogue.fetch(KEY).read_bytes() == CONTENT and len(server.requests) == 2
    assert list(path.parent.iterdir()) == [path]


def test_a_wrong_or_failed_download_leaves_nothing(server, tmp_path):
    server.file.write_bytes(b"something else")
    with pytest.raises(InputError, match="wrong checksum"):
        catalogue.fetch(KEY)
    server.file.unlink()
    with pytest.raises(InputError, match=r"Could not download .* RUNSPREAD_DATA_MIRROR"):
        catalogue.fetch(KEY)
    assert not (tmp_path / "cache").exists()


def test_the_mirror_comes_first_and_is_checked(server, tmp_path, monkeypatch):
    mirrored = tmp_path / "mirror" / KEY
    mirrored.parent.mkdir(parents=True)
    mirrored.write_bytes(CONTENT)
    monkeypatch.setenv("RUNSPREAD_DATA_MIRROR", str(tmp_path / "mirror"))
    assert catalogue.fetch(KEY) == mirrored
    mirrored.write_bytes(CONTENT.replace(b"\n", b"\r\n"))
    with pytest.raises(InputError, match="checksum is not the catalogue's"):
        catalogue.fetch(KEY)
    assert not server.requests


def test_nltks_data_is_fetched_like_the_rest_and_through_a_proxy(
    no_nltk_data, write_nltk_data, tmp_path, monkeypatch
):
    """The proxy is the only server, and the catalogue's host is a closed port."""
    packed = shutil.make_archive(tmp_path / "p", "zip", write_nltk_data(tmp_path / "n") / "tokenizers")
    data, asked = Path(packed).read_bytes(), []

    class Proxy(SimpleHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_response(200)
            self.end_headers()
            self.wfile.write(data)

    key = "nltk/nltk_data/packages/tokenizers/punkt_tab.zip"
    entry = replace(catalogue.entry(key), sha256=hashlib.sha256(data).hexdigest(), size=len(data))
    monkeypatch.setattr(catalogue, "_entries", lambda: {key: entry})
    monkeypatch.setattr("urllib.request._opener", None)
    with HTTPServer(("127.0.0.1", 0), Proxy) as http:
        threading.Thread(target=http.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("http_proxy", f"http://127.0.0.1:{http.server_port}")
        monkeypatch.setenv("no_proxy", "")
        for _ in range(2):
            nltk_data.sentence_splitter.cache_clear()
            assert nltk_data.sentence_splitter()("It rained. We left.") == ["It rained.", "We left."]
        http.shutdown()
    assert asked == [entry.url]


def test_names():
    assert named_sets.find("turkcorpus_test_legacy").name == "turkcorpus-legacy"
    assert named_sets.find("ASSET_valid").name == "asset-valid"
    with pytest.raises(InputError, match="Did you mean 'turkcorpus'"):
        named_sets.find("turk-corpus")
    with pytest.raises(InputError, match="no file 'a/b/c'"):
        catalogue.entry("a/b/c")
    for name, entry in catalogue.test_sets().items():
        for found in map(named_sets.find, [f"{name}:{pair}" for pair in entry.get("pairs", [])] or [name]):
            assert {found.source, *found.references, *found.labels} <= set(catalogue.keys())


def test_every_checksum_is_that_of_the_public_file(shared):
    keys = [key for key in catalogue._entries() if not key.startswith("nltk/")]  # which it has converted
    assert keys
    for key in keys:
        assert hashlib.sha256((shared / "data" / key).read_bytes()).hexdigest() == catalogue.entry(key).sha256


@pytest.mark.parametrize(
    ("name", "sentences", "references"),
    [
        *[
            ("turkcorpus", 359, 8),
            ("turkcorpus-valid", 2000, 8),
            ("turkcorpus-legacy", 359, 8),
            ("nts", 359, 9),
        ],
        *[("asset", 359, 10), ("pwkp", 100, 1), ("hsplit", 359, 4), ("googlecomp", 1000, 1)],
    ],
)
def test_sizes(public, name, sentences, references):
    sources, found = public.test_set(name)
    assert [len(sources), *map(len, found)] == [sentences] * (1 + references)
