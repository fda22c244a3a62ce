"""Tokens guard everything but health, metrics and the platform's callbacks, and those change nothing."""

import re
import ssl
import subprocess

import grpc
import httpx
import pytest

from jamwatch.api import xapp_pb2, xapp_pb2_grpc
from tests.support.rmr import soon, until
from tests.support.xapp import client
from xapp_sem.ric.subscription_manager import NOTIFICATION_PATH

OPEN = {"/ric/v1/health/alive", "/ric/v1/health/ready", "/metrics", "/ric/v1/config", NOTIFICATION_PATH}


def notification(rest_id, e2_id):
    outcome = {"XappEventInstanceId": 1, "E2EventInstanceId": e2_id, "ErrorCause": "forged", "ErrorSource": "E2Node"}
    return {"SubscriptionId": rest_id, "SubscriptionInstances": [outcome]}


async def test_every_other_route_needs_a_token_and_every_change_the_admins(xapp, api):
    paths = (await api.get("/api/v1/openapi.json")).json()["paths"]
    assert set(paths) > OPEN
    async with client(xapp, None) as stranger, client(xapp, "read") as reader:
        assert (await stranger.get("/api/v1/openapi.json")).status_code == 401
        for path in set(paths) - OPEN:
            for method in paths[path]:
                url = re.sub(r"\{\w+\}", "20100", path)
                assert (await stranger.request(method, url, json={})).status_code == 401, path
                refused = (await reader.request(method, url, json={})).status_code == 403
                assert refused == (method != "get"), path


@pytest.mark.parametrize("stream", ["Reports", "Incidents"])
async def test_the_streams_need_a_token(xapp, stream):
    async with grpc.aio.insecure_channel(f"127.0.0.1:{xapp.grpc_port}") as channel:
        method = getattr(xapp_pb2_grpc.DetectionStub(channel), f"Stream{stream}")
        for metadata in (), [("authorization", "Bearer not-the-right-token")]:
            call = method(getattr(xapp_pb2, f"Stream{stream}Request")(), metadata=metadata)
            assert await soon(call.code()) == grpc.StatusCode.UNAUTHENTICATED


async def test_a_forged_notification_neither_ends_nor_moves_a_subscription(cell, xapp):
    node = xapp.ric.subscriptions.nodes[cell.name]
    real_id = node.e2_id
    async with client(xapp, None) as stranger:
        for forged_id in 0, real_id + 1:
            answer = await stranger.post(NOTIFICATION_PATH, json=notification(node.rest_id, forged_id))
            assert answer.status_code == 200
    verified_s = xapp.ric.subscriptions.verified_s
    await until(lambda: xapp.ric.subscriptions.verified_s > verified_s)
    await cell.report(xapp, 2)

    assert (node.state, node.e2_id, xapp.monitor.reports) == ("subscribed", real_id, 4)


async def test_forged_notifications_that_come_before_the_real_one_change_nothing(ric, cell, monkeypatch):
    submgr = ric.platform.submgr
    real_notify = submgr._notify

    async def forge_first(request, real):
        for forged_id in 0, 77, *range(1000, 1020):
            await real_notify(request, notification(real["SubscriptionId"], forged_id))
        await real_notify(request, real)

    monkeypatch.setattr(submgr, "_notify", forge_first)
    async with ric.xapp() as xapp:
        await soon(xapp.subscribed(1))
        assert [xapp.ric.subscriptions.nodes[cell.name].e2_id] == list(submgr.subscriptions)
        assert xapp.ric.subscriptions.nodes[cell.name].failures == 0


async def test_with_tls_no_token_route_is_served_in_the_clear(ric, cell, program, tmp_path):
    certificate, key = tmp_path / "certificate.pem", tmp_path / "key.pem"
    options = [
        "req",
        "-x509",
        "-newkey",
        "ec",
        "-pkeyopt",
        "ec_paramgen_curve:P-256",
        "-nodes",
        "-subj",
        "/CN=xapp",
        "-addext",
    ]
    make = [program("openssl"), *options, "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", certificate]
    subprocess.run(make, check=True, capture_output=True)  # noqa: ASYNC221

    async with ric.xapp(tls_cert_file=certificate, tls_key_file=key) as xapp:
        await soon(xapp.subscribed(1))
        async with client(xapp, verify=ssl.create_default_context(cafile=certificate)) as api:
            assert (await api.get("/api/v1/status")).json()["subscribed_nodes"] == 1
        async with httpx.AsyncClient(base_url=f"http://127.0.0.1:{xapp.http_port}", trust_env=False) as plain:
            assert (await plain.get("/ric/v1/health/ready")).status_code == 200
            assert (await plain.get("/api/v1/status")).status_code == 404
        credentials = grpc.ssl_channel_credentials(certificate.read_bytes())
        async with grpc.aio.secure_channel(f"127.0.0.1:{xapp.grpc_port}", credentials) as channel:
            metadata = [("authorization", f"Bearer {xapp.tokens.read}")]
            call = xapp_pb2_grpc.DetectionStub(channel).StreamReports(
                xapp_pb2.StreamReportsRequest(), metadata=metadata
            )
            await soon(call.initial_metadata())
            await cell.report(xapp, 1)
            assert list((await soon(call.read())).cells) == [cell.name]
