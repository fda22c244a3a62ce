import asyncio
import subprocess
from itertools import pairwise

import httpx
import pytest

from tests.support.network import JAM_S, LAP_S, Network
from tests.support.programs import eventually
from tests.support.rapp import T0, running_rapp


async def test_a_verdict_labels_the_jam_itself_and_can_be_corrected(tmp_path, database_url):
    async with Network(tmp_path, cells=1, database_url=database_url) as network:
        api = network.api
        await network.play(LAP_S)
        (incident,) = await api.until("/incidents", lambda found: found and found[0]["outcome"] == "cleared")
        path = f"/incidents/{incident['id']}/verdict"

        def seconds_labelled(value):
            log = network.rapp.parts.library.load(None)
            return (log.time_s[log.label == value] - T0).tolist()

        assert (await api.put(path, {"verdict": "confirmed", "author": "ana"}))["verdict"] == "confirmed"
        assert seconds_labelled(1) == [*range(*JAM_S)] and seconds_labelled(0) == []

        judged = await api.put(path, {"verdict": "rejected", "end_s": T0 + 50, "author": "ben"})
        assert seconds_labelled(1) == [] and seconds_labelled(0) == [*range(JAM_S[0], 50)]
        assert [item["author"] for item in await api.get(f"/labels/{judged['label']['id']}/history")] == ["ana", "ben"]

        await api.call("DELETE", f"/labels/{judged['label']['id']}")
        assert (await api.get(f"/incidents/{incident['id']}"))["verdict"] is None


async def test_accepting_a_level_and_losing_an_xapp_each_end_an_open_incident(tmp_path):
    async with Network(tmp_path, xapp_settings={"alarm_url": None}) as network:
        api, (accepted, lost) = network.api, network.cells
        await network.play(JAM_S[1] - 2)
        await api.until("/cells", lambda cells: [cell["state"] for cell in cells] == ["jammed", "jammed"])
        await api.until("/cells/history", lambda spans: [span["state"] for span in spans].count("jammed") == 2)

        assert (await api.post("/cells/accept-level", {"cell": accepted}))["incident"] is None
        await api.post("/cells/accept-level", {"cell": "a slip"}, status=404)
        for cell, status in ((lost, 201), (lost.upper(), 422)):
            await api.post("/labels", {"start_s": T0, "end_s": T0 + 9, "label": "clean", "cell": cell}, status=status)
        assert (await api.get("/cells"))[0]["cell"] == lost
        await api.until("/incidents", lambda found: {item["outcome"] for item in found} == {"accepted", None})

        await network.stop_xapp(0)
        await network.start_xapp(0)
        await api.until("/incidents", lambda found: {item["outcome"] for item in found} == {"accepted", "lost"})
        spans = await api.get("/cells/history", cell=lost)
        assert all(earlier["end_s"] <= later["start_s"] for earlier, later in pairwise(spans))


async def test_tls_on_both_services_and_on_the_streams(tmp_path, program):
    cert, key = tmp_path / "cert.pem", tmp_path / "key.pem"
    request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    command = [program("openssl"), *request.split(), "-out", cert, "-keyout", key]
    await asyncio.to_thread(subprocess.run, command, check=True, capture_output=True)
    tls = {"tls_cert_file": cert, "tls_key_file": key}

    async with Network(tmp_path, xapp_settings=tls, ca_file=cert, a1_via="xapp", **tls) as network:
        assert len(await network.play(5)) == 10
        await network.confirmed("/rollouts", {"parameters": {}, "approve": True})
        async with httpx.AsyncClient(trust_env=False) as untrusting:
            with pytest.raises(httpx.ConnectError, match="CERTIFICATE_VERIFY_FAILED"):
                await untrusting.get(f"{network.rapp.url}/healthz")


async def test_a_wrong_token_for_the_xapp_shows_in_status_and_metrics(tmp_path):
    async with Network(tmp_path) as network:
        await network.play(5)
        assert (
            "jamwatch_rapp_recorded_reports_total 10.0"
            in (await network.api.http.get(f"{network.rapp.url}/metrics")).text
        )

        addresses = network.rapp.settings.model_dump(include={"xapp_urls", "xapp_grpc"})
        async with running_rapp(tmp_path / "other", xapp_token="not-the-right-token", **addresses) as other:
            await other.api.until("/status", lambda status: "401" in "".join(status["problems"]))
            await eventually(lambda: "UNAUTHENTICATED" in other.parts.shards[0].streams.problems.get("reports", ""))
            metrics = (await other.api.http.get(f"{other.url}/metrics")).text
            assert f'jamwatch_rapp_xapp_up{{xapp="{addresses["xapp_grpc"][0]}"}} 0.0' in metrics
