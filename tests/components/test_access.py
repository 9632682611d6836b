from contextlib import closing

import pytest

from analysis.errors import InputError
from components.server import workspace as limits
from components.server.access import Access
from components.server.factory import create_app
from components.server.workspace import Workspace
from tests.files import write


@pytest.fixture
def workspace(tmp_path):
    write(tmp_path / "p.tsv", "ID group \n a A \n b B")
    with closing(Workspace([tmp_path])) as opened:
        yield opened


@pytest.fixture
def client(workspace):
    return create_app(workspace, Access("127.0.0.1", 1, "secret")).server.test_client()


@pytest.mark.parametrize(
    "path", ["/", "/pca?token=wrong", "/_dash-layout", "/_dash-dependencies", "/assets/place.js"]
)
def test_nothing_is_served_without_the_token(client, path):
    assert client.get(path).status_code == 403
    assert client.post("/_dash-update-component", json={}).status_code == 403


def test_the_token_becomes_a_cookie_and_leaves_the_address(client):
    response = client.get("/pca?x=PC3&token=secret")
    assert response.location == "/pca?x=PC3"
    assert "HttpOnly" in response.headers["Set-Cookie"]
    assert "default-src 'self'" in client.get("/pca").headers["Content-Security-Policy"]
    assert client.get("/_dash-layout").status_code == 200


@pytest.mark.parametrize(
    "host, status",
    [
        ("localhost:9000", 302),
        ("[::1]:1", 302),
        ("example.invalid", 421),
        ("localhost.example.invalid:1", 421),
    ],
)
def test_only_this_machines_names_are_answered_even_with_the_token(client, host, status):
    assert client.get("/?token=secret", headers={"Host": host}).status_code == status


def test_a_dropped_file_is_one_browsers_and_cannot_name_a_path(workspace, tmp_path):
    workspace.add_file("mine", f"../../{tmp_path}/p.tsv", b"SNP\tP\na\t0.5\n")
    assert [file.name for file in workspace.study("mine").files] == ["p.tsv", "dropped/p.tsv"]
    assert [file.name for file in workspace.study("theirs").files] == ["p.tsv"]
    assert (tmp_path / "p.tsv").read_text().startswith("ID")
    dropped = workspace.study("mine").files[1].path
    workspace.reset("mine")
    assert not dropped.exists()


def test_dropped_files_are_limited_in_size(workspace):
    with pytest.raises(InputError, match="clinal serve PATH"):
        workspace.add_file("mine", "big.tsv", bytes(limits.MAX_UPLOAD_MB * 10**6 + 1))
