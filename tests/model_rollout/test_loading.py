"""Getting a model into the xApp, and going on with SEM when that fails."""

import asyncio
import gzip
import pickle
import subprocess
import sys
import threading

import pytest
from fastapi import Response
from fastapi.responses import RedirectResponse, StreamingResponse

from jamwatch.learned import extras
from jamwatch.learned.model import MAX_MODEL_BYTES
from tests.support.models import model_server, sha256, threshold_model
from tests.support.programs import eventually, free_port
from tests.support.rapp import ADMIN_TOKEN, running_rapp
from tests.support.rmr import until
from xapp_sem.learned import loading
from xapp_sem.learned import models as learned_models


class Touches:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return self.path.touch, ()


async def test_a_file_with_the_wrong_hash_is_not_run_and_the_right_one_is_fetched_later(site, server, logs):
    wanted = threshold_model(20)
    server.answers[sha256(wanted)] = threshold_model(99)
    await site.put(sha256(wanted))

    assert f"wrong hash, {sha256(threshold_model(99))}" in await site.says("load_error", logs)
    assert await site.sem_detects() and (await site.view())["reports"] == 0

    server.add(wanted)
    await site.reaches("running")

    async def is_over():
        return not await site.problems()

    await eventually(is_over)


async def test_a_pickle_is_refused_unopened_and_not_fetched_again(site, server, logs, tmp_path):
    await site.put(server.add(pickle.dumps(Touches(tmp_path / "opened"))))
    assert "not an ONNX file" in await site.says("load_error", logs)
    assert await site.sem_detects()
    assert len(server.asked) == 1 and not (tmp_path / "opened").exists()


async def test_a_download_stops_at_the_limit(site, server, logs):
    sent_bytes = []

    async def oversized():
        while sum(sent_bytes) < 2 * MAX_MODEL_BYTES:
            sent_bytes.append(1 << 20)
            yield bytes(1 << 20)
            await asyncio.sleep(0)

    server.answers["a" * 64] = StreamingResponse(oversized())
    await site.put("a" * 64)
    assert "limit of 64 MiB" in (await site.reaches("load_error"))["message"]


async def test_a_redirect_is_not_followed_and_nothing_is_decompressed(site, server):
    async with model_server() as other:
        name = other.add(content := threshold_model(20))
        server.answers[name] = RedirectResponse(f"{other.url}/api/v1/models/{name}")
        await site.put(name)
        assert "307" in (await site.reaches("load_error"))["message"]

        server.answers[name] = Response(gzip.compress(content), headers={"Content-Encoding": "gzip"})

        async def is_refused():
            return "wrong hash" in (await site.view())["message"]

        await eventually(is_refused)
        assert other.asked == []


@pytest.mark.parametrize(("rapp", "words"), [("none", "RAPP_URL"), ("down", "cannot fetch"), ("up", "no such model")])
async def test_a_model_that_cannot_be_had_is_explained(site_with, server, logs, rapp, words):
    url = {"none": None, "down": f"http://127.0.0.1:{free_port()}", "up": server.url}[rapp]
    async with site_with(rapp_url=url) as site:
        await site.put("a" * 64)
        assert words in await site.says("load_error", logs)
        assert await site.sem_detects()


async def test_the_real_rapp_over_tls_needs_a_trusted_certificate_and_the_xapps_token(site_with, program, tmp_path):
    cert, key = tmp_path / "tls.crt", tmp_path / "tls.key"
    request = ["req", "-x509", "-newkey=ed25519", "-nodes", "-subj=/CN=rapp", "-addext=subjectAltName=IP:127.0.0.1"]
    await asyncio.to_thread(subprocess.run, [program("openssl"), *request, "-out", cert, "-keyout", key], check=True)
    async with running_rapp(tmp_path / "rapp", tls_cert_file=cert, tls_key_file=key, ca_file=cert) as rapp:
        model = rapp.parts.model_files.add(threshold_model(20))
        for settings, state, words in [
            ({"admin_token": ADMIN_TOKEN}, "load_error", "certificate is not trusted"),
            ({"rapp_ca_file": cert}, "load_error", "xapp_token"),
            ({"admin_token": ADMIN_TOKEN, "rapp_ca_file": cert}, "running", ""),
        ]:
            async with site_with(rapp_url=rapp.url, **settings) as site:
                await site.put(model)
                assert words in ((await site.reaches(state))["message"] or "")


async def test_without_the_runtime_the_extra_is_named_and_nothing_is_fetched(site, server, logs, monkeypatch):
    monkeypatch.setattr(extras, "find_spec", lambda _: None)
    await site.put(server.add(threshold_model(20)))
    assert 'extra "serve"' in await site.says("load_error", logs)
    assert await site.sem_detects() and server.asked == []


def test_neither_service_imports_a_library_of_the_extras():
    libraries = {"onnxruntime", "onnx", "sklearn", "lightgbm", "xgboost", "torch"}
    code = "import sys, xapp_sem.service, rapp_optimizer.service, rapp_optimizer.learned.report; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert "xapp_sem.learned.models" in loaded and libraries.isdisjoint(loaded)


async def test_detection_goes_on_while_a_model_is_fetched_and_while_it_is_opened(site, server, monkeypatch):
    opening, may_open, real = threading.Event(), threading.Event(), loading.LearnedModel
    monkeypatch.setattr(loading, "LearnedModel", lambda content: (opening.set(), may_open.wait(120), real(content))[-1])
    server.is_open.clear()
    await site.put(server.add(threshold_model(99)))

    await until(lambda: server.asked)
    assert await site.sem_detects(0)
    server.is_open.set()
    await until(opening.is_set)
    assert await site.sem_detects(1) and (await site.view())["state"] == "loading"

    may_open.set()
    await site.reaches("running")


async def test_a_model_past_the_limit_waits_for_room(site, server, monkeypatch):
    monkeypatch.setattr(learned_models, "MAX_MODELS", 1)
    await site.put(server.add(threshold_model(20)))
    await site.put(server.add(threshold_model(21)), "shadow")
    assert "limit of 1" in (await site.reaches("load_error", key="shadow_model"))["message"]
    await site.delete("deciding")
    await site.reaches("running", key="shadow_model")


async def test_a_restarted_xapp_fetches_its_model_again(site_with, server):
    async with site_with() as site:
        await site.put(server.add(threshold_model(99)))
    async with site_with() as site:
        await site.reaches("running")
        assert (await site.report(5))["jammed"][-1]
