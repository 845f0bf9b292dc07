"""Every download here is from a server of the test's own, on loopback."""

import hashlib
import io
import tarfile
import threading
import zipfile
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

from zsl.data import downloads

ROOT = "Animals_with_Attributes2"


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def tarred(name):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        archive.addfile(tarfile.TarInfo(name))
    return buffer.getvalue()


ARCHIVES = {
    "AwA2-base.zip": zipped({f"{ROOT}/classes.txt": "zebra"}),
    "AwA2-features.zip": zipped({f"{ROOT}/Features/ResNet101/AwA2-labels.txt": "1\n" * 300_000}),
    "xlsa17.zip": zipped({"xlsa17/data/CUB/att_splits.mat": "the splits"}),
    "caltech-101.zip": zipped(
        {"caltech-101/101_ObjectCategories.tar.gz": tarred("101_ObjectCategories/ant/image_0001.jpg")}
    ),
}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        content = self.server.files.get(self.path[1:])
        self.send_response(404 if content is None else 200)
        self.send_header("Content-Length", str(len(content or b"") + self.server.withheld))
        self.end_headers()
        self.wfile.write(content or b"")

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server(monkeypatch, tmp_path):
    """Serves small stand-ins. The releases are given its address and their checksums."""
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.files, server.requests, server.withheld = dict(ARCHIVES), [], 0
        server.address = f"http://127.0.0.1:{server.server_port}"
        for name, release in downloads.RELEASES.items():
            files = {address.rpartition("/")[2]: checksum for address, checksum in release.archives.items()}
            archives = {
                f"{server.address}/{file}": checksum and f"md5:{hashlib.md5(ARCHIVES[file]).hexdigest()}"
                for file, checksum in files.items()
            }
            monkeypatch.setitem(downloads.RELEASES, name, replace(release, archives=archives))
        monkeypatch.setenv("ZSL_CACHE", str(tmp_path))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.delenv("ZSL_MIRROR", raising=False)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.mark.parametrize(
    ("name", "files"),
    [
        ("AwA2", ["Features/ResNet101/AwA2-labels.txt", "classes.txt"]),
        ("xlsa17", ["CUB/att_splits.mat"]),
        ("Caltech-101", ["ant/image_0001.jpg"]),
    ],
)
def test_a_data_set_is_unpacked_once_and_its_folder_printed(cli, server, name, files):
    folder = Path(cli("fetch", name).out.strip())
    assert sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*.*")) == files
    assert list(folder.parent.iterdir()) == [folder]
    server.requests.clear()
    assert Path(cli("fetch", name).out.strip()) == folder
    assert server.requests == []


def test_a_mirror_and_a_folder_can_be_chosen(cli, server, tmp_path):
    server.files = {"copy/xlsa17.zip": ARCHIVES["xlsa17.zip"]}
    run = cli("fetch", "xlsa17", "--mirror", f"{server.address}/copy/", "--to", tmp_path / "here")
    assert run.out == f"{tmp_path / 'here' / 'xlsa17'}\n"
    assert "no checksum is published" in run.err


@pytest.mark.parametrize(
    ("name", "file", "content", "message"),
    [
        ("awa2", "AwA2-features.zip", zipped({"other": ""}), "published checksum"),
        ("awa2", "AwA2-features.zip", None, "status 404"),
        ("xlsa17", "xlsa17.zip", b"<html>Sign in</html>", "damaged"),
        ("xlsa17", "xlsa17.zip", ARCHIVES["xlsa17.zip"].replace(b"the splits", b"the splats"), "damaged"),
    ],
    ids=["checksum", "absent", "no archive", "changed byte"],
)
def test_a_bad_download_is_not_kept_and_the_next_try_works(cli, server, tmp_path, name, file, content, message):
    server.files[file] = content
    run = cli("fetch", name)
    assert (run.status, message in run.err) == (2, True)
    assert not (tmp_path / "data" / name).exists()
    server.files = ARCHIVES
    assert cli("fetch", name).status == 0
    assert server.requests.count("/AwA2-base.zip") <= 1


def test_a_download_that_breaks_off_leaves_nothing(cli, server, tmp_path):
    server.withheld = 100
    assert cli("fetch", "xlsa17").status == 2
    assert list((tmp_path / "data").iterdir()) == []


def test_an_unknown_name_gets_a_suggestion(cli, server):
    assert "did you mean 'awa2'" in cli("fetch", "awa").err
