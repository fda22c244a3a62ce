import asyncio
import json
import ssl
import subprocess
import sys

import httpx
import pytest
from fastapi import Depends, FastAPI, Request
from pydantic_settings import SettingsConfigDict

from jamwatch.errors import InputError
from jamwatch.service.files import remove_partial_files, replacing, write_atomically
from jamwatch.service.http import serve_http
from jamwatch.service.lifecycle import background
from jamwatch.service.settings import ServiceSettings, load_settings
from jamwatch.service.tokens import Tokens


class Settings(ServiceSettings):
    model_config = SettingsConfigDict(env_prefix="JAMWATCH_EXAMPLE_")
    nodes: list[str] = []  # noqa: RUF012


def app_behind(tokens):
    app = FastAPI()

    @app.get("/thing", dependencies=[Depends(tokens.require_read)])
    async def read():
        return "read"

    @app.post("/{anything}", dependencies=[Depends(tokens.require_admin)])
    async def write(request: Request):
        return len(await request.body())

    return app


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


@pytest.fixture
def tokens(tmp_path):
    return Tokens(Settings(), tmp_path)


def test_tokens_are_private_and_survive_a_restart(tokens, tmp_path):
    again = Tokens(Settings(), tmp_path)
    assert (again.admin, again.read) == (tokens.admin, tokens.read)
    assert (tmp_path / "admin.token").stat().st_mode & 0o077 == 0


def test_an_emptied_token_file_does_not_open_the_service(tmp_path):
    (tmp_path / "read.token").write_text("\n")
    with pytest.raises(InputError, match=r"delete .*read\.token"):
        Tokens(Settings(), tmp_path)


def test_grpc_metadata_gives_the_role(tokens):
    assert tokens.role_of_call([("authorization", f"Bearer {tokens.read}")]) == "read"
    assert tokens.role_of_call([("authorization", "Bearer é")]) is None
    assert tokens.role_of_call(None) is None


async def test_each_token_opens_only_its_routes(tokens):
    async with (
        serve_http(app_behind(tokens), "127.0.0.1", 0) as port,
        httpx.AsyncClient(base_url=f"http://127.0.0.1:{port}") as client,
    ):
        offered = [{}, bearer("wrong"), bearer(tokens.read), bearer(tokens.admin)]
        assert [(await client.get("/thing", headers=h)).status_code for h in offered] == [401, 401, 200, 200]
        assert [(await client.post("/thing", headers=h)).status_code for h in offered] == [401, 401, 403, 200]


async def test_bodies_past_the_limit_are_refused_even_without_a_length(tokens):
    async def chunks():
        for _ in range(3):
            yield b"x" * 50

    limits = {"max_body_bytes": 100, "max_body_bytes_under": {"/upload": 200}}
    async with (
        serve_http(app_behind(tokens), "127.0.0.1", 0, **limits) as port,
        httpx.AsyncClient(base_url=f"http://127.0.0.1:{port}", headers=bearer(tokens.admin)) as client,
    ):
        assert (await client.post("/thing", content=b"x" * 100)).json() == 100
        assert (await client.post("/upload", content=chunks())).json() == 150
        assert (await client.post("/thing", content=chunks())).status_code == 413


async def test_a_busy_port_is_named():
    async with serve_http(FastAPI(), "127.0.0.1", 0) as port:
        with pytest.raises(InputError, match=f"cannot listen on 127.0.0.1:{port}"):
            await serve_http(FastAPI(), "127.0.0.1", port).__aenter__()


@pytest.fixture
def certificate(tmp_path, program):
    cert, key = tmp_path / "tls.crt", tmp_path / "tls.key"
    request = "req -x509 -newkey ed25519 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1".split()  # noqa: SIM905
    subprocess.run([program("openssl"), *request, "-out", cert, "-keyout", key], check=True, capture_output=True)
    return cert, key


async def test_tls_is_a_setting(tokens, certificate):
    settings = Settings(tls_cert_file=certificate[0], tls_key_file=certificate[1])
    async with (
        serve_http(app_behind(tokens), "127.0.0.1", 0, tls=settings.tls) as port,
        httpx.AsyncClient(verify=ssl.create_default_context(cafile=certificate[0])) as client,
    ):
        assert (await client.get(f"https://127.0.0.1:{port}/thing", headers=bearer(tokens.read))).json() == "read"


@pytest.mark.parametrize(
    ("variable", "value", "message"),
    [
        ("ADMIN_TOKEN", "hunter2", "JAMWATCH_EXAMPLE_ADMIN_TOKEN: .*at least 16"),
        ("TLS_CERT_FILE", __file__, "must be set together"),
        ("NODES", "a,b", "nodes.*JSON"),
    ],
)
def test_a_bad_setting_is_named_and_not_echoed(monkeypatch, variable, value, message):
    monkeypatch.setenv(f"JAMWATCH_EXAMPLE_{variable}", value)
    with pytest.raises(InputError, match=message) as refusal:
        load_settings(Settings)
    assert value not in str(refusal.value)


def test_a_failed_write_keeps_the_old_file_and_leaves_nothing(tmp_path):
    path = tmp_path / "file"
    write_atomically(path, b"old")
    with pytest.raises(RuntimeError), replacing(path) as partial:
        partial.write_bytes(b"ne")
        raise RuntimeError
    (tmp_path / ".file.killed.partial").touch()
    remove_partial_files(tmp_path)
    assert [(file.name, file.read_bytes()) for file in tmp_path.iterdir()] == [("file", b"old")]


async def test_background_jobs_end_with_the_block():
    ended = asyncio.Event()

    async def job():
        try:
            await asyncio.Event().wait()
        finally:
            ended.set()

    async with background(job()):
        await asyncio.sleep(0)
    assert ended.is_set()


def test_our_lines_and_those_of_libraries_are_json():
    script = (
        "import logging, structlog; from jamwatch.service.logging import configure_logging; configure_logging();"
        "structlog.get_logger().debug('hidden'); structlog.get_logger().info('ours', cell='a\\nb');"
        "logging.getLogger('httpx').info('a secret URL'); logging.getLogger('library').warning('theirs')"
    )
    lines = subprocess.run([sys.executable, "-c", script], capture_output=True, check=True).stderr.splitlines()
    assert [(line["event"], line["level"]) for line in map(json.loads, lines)] == [
        ("ours", "info"),
        ("theirs", "warning"),
    ]
