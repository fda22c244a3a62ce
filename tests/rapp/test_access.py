import gzip
import re

import httpx

from tests.support.programs import free_port
from tests.support.rapp import log_csv, running_rapp

OPEN_PATHS = {"/healthz", "/readyz", "/metrics"}


async def test_every_route_but_health_and_metrics_needs_a_token_and_changes_need_the_admin_one(tmp_path):
    async with running_rapp(tmp_path) as rapp, httpx.AsyncClient(base_url=rapp.url, trust_env=False) as client:
        assert (tmp_path / "read.token").read_text().strip() == rapp.tokens.read
        reader = {"Authorization": f"Bearer {rapp.tokens.read}"}
        paths = (await rapp.api.get("/openapi.json"))["paths"]
        assert paths.keys() > OPEN_PATHS and (await client.get("/api/v1/openapi.json")).status_code == 401
        for path, operations in paths.items():
            for method, operation in operations.items():
                assert operation["description"]
                url = re.sub(r"{\w+}", "1", path)
                anonymous, reading = [(await client.request(method, url, headers=h)).status_code for h in ({}, reader)]
                assert anonymous == (200 if path in OPEN_PATHS else 401), (method, path)
                for_readers = method == "get" or path.endswith("/session")
                assert (reading not in (401, 403) and reading < 500) if for_readers else reading == 403, (method, path)


async def test_input_past_a_limit_is_refused_and_the_limit_is_named(tmp_path):
    async def endless():
        for _ in range(24):
            yield b"0" * (1 << 16)

    async with running_rapp(tmp_path, max_upload_mib=1, max_rows=100) as rapp:
        for content, status, words in [
            (b"0" * ((1 << 20) + 1), 413, "1 MiB"),
            (endless(), 413, "1 MiB"),
            (gzip.compress(log_csv(10) + b"\n" * (8 << 20)), 422, "limit"),
            (log_csv(200), 422, "100 rows"),
        ]:
            assert words in (await rapp.api.post("/logs", content=content, status=status))["detail"]
        grid = {name: list(range(1, 51)) for name in ("z_threshold", "noise_floor_scale")}
        assert "limit" in (await rapp.api.post("/jobs/search", {"grid": grid}, status=422))["detail"]
        assert not list((tmp_path / "scratch").iterdir()) and await rapp.api.get("/logs") == []


async def test_a_password_in_an_xapps_address_is_never_shown(tmp_path):
    address = f"127.0.0.1:{free_port()}"
    async with running_rapp(tmp_path, xapp_urls=[f"http://ana:hunter2@{address}"], xapp_grpc=[address]) as rapp:
        status = await rapp.api.until("/status", lambda status: "cannot reach" in str(status))
    assert status["xapps"][0]["url"] == f"http://{address}" and "hunter2" not in str(status)
    assert status["problems"] == [f"cannot reach the xApp at http://{address}: nothing is listening there"]


async def test_only_its_owner_can_read_the_database_in_a_folder_that_others_can(tmp_path):
    tmp_path.chmod(0o755)
    for _ in ("new", "left open by an earlier release"):
        async with running_rapp(tmp_path):
            private = [*tmp_path.glob("rapp.sqlite*"), tmp_path / "scratch"]
            assert len(private) == 4 and not any(path.stat().st_mode & 0o077 for path in private)
        (tmp_path / "rapp.sqlite").chmod(0o644)
