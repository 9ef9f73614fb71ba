import hashlib
import io
import os
import tarfile
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from affetto.downloads import http
from affetto.downloads.archives import unpacked
from affetto.downloads.catalogue import Remote
from affetto.errors import AffettoError
from tests.workspaces import Workspace

CLIP = os.urandom(600_000)


class Handler(BaseHTTPRequestHandler):
    """Serves `files`, and hangs up after `cuts[0]` bytes while there are cuts."""

    def do_GET(self):
        site = self.server
        if (body := site.files.get(self.path)) is None:
            return self.send_error(404)
        tag = f'"{hashlib.md5(body).hexdigest()}"'
        ranged = (
            site.ranges and "Range" in self.headers and self.headers.get("If-Range", tag) == tag
        )
        start = int(self.headers["Range"][6:-1]) if ranged else 0
        site.starts.append(start)
        self.send_response(206 if ranged else 200)
        self.send_header("Content-Length", len(body) - start)
        self.send_header("ETag", tag)
        self.end_headers()
        return self.wfile.write(body[start:][: site.cuts.pop(0) if site.cuts else None])

    do_HEAD = do_GET

    def log_message(self, *_):
        pass


@pytest.fixture
def site(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setattr(http.time, "sleep", lambda _: None)
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        vars(server).update(files={}, cuts=[], starts=[], ranges=True)
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def publish(site, name, body, checked=True):
    site.files[f"/{name}"] = body
    checksum = f"sha256:{hashlib.sha256(body).hexdigest()}"
    return Remote(f"{site.url}/{name}", checksum if checked else None)


def archive(kind, *names, link=None):
    buffer = io.BytesIO()
    if kind == "zip":
        with zipfile.ZipFile(buffer, "w") as zipped:
            for name in names:
                zipped.writestr(name, CLIP)
        return buffer.getvalue()
    with tarfile.open(fileobj=buffer, mode="w:gz") as tarred:
        if link:
            (member := tarfile.TarInfo("door")).type, member.linkname = tarfile.SYMTYPE, link
            tarred.addfile(member)
        for name in names:
            (member := tarfile.TarInfo(name)).size = len(CLIP)
            tarred.addfile(member, io.BytesIO(CLIP))
    return buffer.getvalue()


def left_behind(tmp_path):
    return [f for f in tmp_path.rglob("*") if f.is_file() and f.stat().st_size > 100]


@pytest.mark.parametrize("kind", ["zip", "tar.gz"])
def test_a_download_survives_cut_connections_and_is_fetched_once(site, tmp_path, kind):
    remote = publish(site, f"corpus.{kind}", archive(kind, "speaker/clip.wav"))
    site.cuts = [200_000, 0, 200_000]
    folder = unpacked([remote])
    assert (folder / "speaker/clip.wav").read_bytes() == CLIP
    assert [start // 150_000 for start in site.starts] == [0, 1, 1, 2]
    site.files.clear()
    assert unpacked([remote]) == folder
    assert left_behind(tmp_path) == [folder / "speaker/clip.wav"]


def test_a_later_run_goes_on_where_a_failed_one_stopped(site):
    remote, site.cuts = publish(site, "weights", CLIP, checked=False), [300_000, 0, 0, 0]
    with pytest.raises(AffettoError, match="the connection failed"):
        http.fetched(remote)
    assert not http.cached_path(remote).exists()
    assert http.fetched(remote).read_bytes() == CLIP
    assert site.starts[-1] > 200_000


@pytest.mark.parametrize("change", ["replaced", "no ranges"])
def test_pieces_are_joined_only_if_they_are_of_one_file(site, change):
    remote, site.cuts = publish(site, "weights", b"1" + CLIP, checked=False), [300_000, 0, 0, 0]
    with pytest.raises(AffettoError):
        http.fetched(remote)
    site.ranges = change != "no ranges"
    if site.ranges:
        publish(site, "weights", b"2" + CLIP[::-1])
    assert http.fetched(remote).read_bytes() == site.files["/weights"]


@pytest.mark.parametrize("checked", [True, False])
def test_a_web_page_in_place_of_the_archive_is_refused(site, tmp_path, checked):
    remote = publish(site, "corpus.zip", archive("zip", "clip.wav"), checked)
    site.files["/corpus.zip"] = b"\n<!DOCTYPE html><title>Sign in</title>" * 9
    with pytest.raises(AffettoError, match="gave a web page"):
        unpacked([remote])
    assert not left_behind(tmp_path)


def test_a_wrong_checksum_and_a_missing_file_are_refused(site, tmp_path):
    remote = publish(site, "corpus.zip", archive("zip", "clip.wav"))
    site.files["/corpus.zip"] = archive("zip", "other.wav")
    with pytest.raises(AffettoError, match="wrong checksum"):
        unpacked([remote])
    with pytest.raises(AffettoError, match="404 Not Found"):
        unpacked([Remote(f"{site.url}/gone.zip")])
    assert not left_behind(tmp_path)


@pytest.mark.parametrize(
    ("kind", "name", "link"),
    [
        ("zip", "../../escaped", None),
        ("zip", "{tmp}/escaped", None),
        ("tar.gz", "a/../../escaped", None),
        ("tar.gz", "{tmp}/escaped", None),
        ("tar.gz", "door/escaped", "../../.."),
    ],
)
def test_an_archive_whose_paths_escape_is_refused_whole(site, tmp_path, kind, name, link):
    body = archive(kind, "good.wav", name.format(tmp=tmp_path), link=link)
    with pytest.raises(AffettoError, match="not a safe, whole archive"):
        unpacked([publish(site, f"corpus.{kind}", body)])
    assert not left_behind(tmp_path)


def test_an_unreachable_model_gets_one_message(site, tmp_path):
    workspace = Workspace(
        tmp_path / "workspace", HF_ENDPOINT=site.url, HF_HOME=str(tmp_path / "hub")
    )
    workspace.run("affetto", "init", ".")
    output = workspace.run("affetto", "run", "--cores", "1", "--until", "render", fails=True)
    assert output.count("Cannot fetch the model rhasspy/piper-voices") == 1
    assert "Check its name and revision in params.yaml, and the network" in output
    assert "Traceback" not in output
