import asyncio
import subprocess
from contextlib import AsyncExitStack

import httpx
import pytest

from e2_sim.node.stacks import Stack
from jamwatch.policy import POLICY_TYPE_ID, policy_type
from jamwatch.service.lifecycle import background
from tests.deploy.loopback import JAMWATCH
from tests.support.programs import environment, eventually, free_port
from tests.support.xapp import running_ric
from xapp_sem.doctor.walk import walk
from xapp_sem.settings import XappSettings


@pytest.fixture
async def ric(tmp_path):
    async with running_ric(tmp_path) as ric:
        yield ric


@pytest.fixture
async def start(ric):
    """Start an xApp on a node that reports, unless it is `quiet`."""
    async with AsyncExitStack() as stack:

        async def start(quiet=False, **settings):
            cell = await ric.add_cell()
            xapp = await stack.enter_async_context(ric.xapp(period_ms=100, **settings))
            await xapp.subscribed(1)

            async def report():
                while not quiet:
                    await cell.send()
                    await asyncio.sleep(0.05)

            await stack.enter_async_context(background(report()))
            return xapp

        yield start


async def first_failure(settings, hop, **options):
    """Waits for the walk to stop at `hop`, or with None to find nothing wrong."""

    async def found():
        findings[:] = await walk(settings, **options)
        first = next((each for each in findings if each.verdict == "failed"), None)
        return (first and first.hop) == hop and (first or findings)

    findings = []
    return await eventually(found, lambda: findings)


async def test_a_healthy_system_passes_every_hop(start):
    xapp = await start()
    findings = await first_failure(xapp.settings, None)
    assert {"E2 node", "routes", "subscription", "indications", "A1"} <= {each.hop for each in findings}


@pytest.mark.parametrize(
    ("part", "hop"),
    [
        ("e2mgr", "E2 manager"),
        ("submgr", "subscription manager"),
        ("appmgr", "application manager"),
        ("alarms", "alarm manager"),
        ("a1", "A1"),
    ],
)
async def test_a_part_that_is_down_is_named_with_its_setting(ric, start, part, hop):
    xapp = await start()
    await ric.platform.parts[part].stop()
    assert "_URL" in (await first_failure(xapp.settings, hop)).remedy


async def test_a_node_that_sends_nothing_points_to_the_slice(start):
    xapp = await start(quiet=True)
    assert "SLICE_SST" in (await first_failure(xapp.settings, "indications")).remedy


async def test_a_node_that_never_reported_is_told_apart_from_one_that_jumped_past_the_size_limit(ric, start):
    xapp = await start()
    wrong, jumped = await ric.add_cell("nist", own_slice=(2, None)), await ric.add_cell("nist", split_at_bytes=1 << 17)
    await xapp.subscribed(3)
    for ues in 2, 2, 60:
        for cell in wrong, jumped:
            await cell.send(ues=ues)

    findings = await first_failure(xapp.settings, None)
    warnings = [each for each in findings if (each.hop, each.verdict) == ("indications", "warning")]
    remedies = {each.text.partition(":")[0]: each.remedy for each in warnings}
    assert "SLICE_SST" in remedies[wrong.name] and "RMR port" not in remedies[wrong.name]
    assert "too large" in remedies[jumped.name] and "SLICE_SST" not in remedies[jumped.name]


async def test_redis_that_is_down_is_named(start):
    xapp = await start(redis_host="127.0.0.1", redis_ports=str(free_port()))
    assert "Redis at 127.0.0.1" in (await first_failure(xapp.settings, "saved state")).text


async def test_a_wrong_token_is_not_taken_for_a_dead_xapp(start, tmp_path):
    xapp = await start()
    (tmp_path / "wrong").write_text("not the token")
    assert "--token-file" in (await first_failure(xapp.settings, "xApp", token_file=tmp_path / "wrong")).remedy


async def test_with_tls_it_trusts_the_xapp_s_own_certificate(start, run, tmp_path):
    cert, key = tmp_path / "tls.crt", tmp_path / "tls.key"
    run("openssl", "req", "-x509", "-newkey=rsa:2048", "-nodes", "-subj=/CN=service", "-out", cert, "-keyout", key)
    xapp = await start(tls_cert_file=cert, tls_key_file=key)
    assert await first_failure(xapp.settings, None)


async def test_a_policy_that_the_xapp_refused_is_named(ric, start):
    xapp = await start()
    async with httpx.AsyncClient(base_url=f"{ric.platform.a1.url}/A1-P/v2/policytypes", trust_env=False) as mediator:
        await mediator.put(f"/{POLICY_TYPE_ID}", json=policy_type(POLICY_TYPE_ID) | {"create_schema": {}})
        await mediator.put(f"/{POLICY_TYPE_ID}/policies/bad", json={"parameters": {"z_threshold": -1}})
    assert "has bad," in (await first_failure(xapp.settings, "A1")).text


async def test_no_node_is_the_first_failure(ric):
    assert "SCTP" in (await first_failure(XappSettings(**ric.settings(http_port=free_port())), "E2 node")).remedy


async def test_the_command_shows_what_each_stack_offers_before_any_xapp_runs(ric):
    for stack in ("nist", "oai", "srsran", Stack(names=("Vendor.Sinr",))):
        await ric.add_cell(stack)
    env = environment("JAMWATCH_XAPP_", **ric.settings(http_port=free_port()))
    done = await asyncio.to_thread(subprocess.run, [*JAMWATCH, "doctor"], env=env, capture_output=True, text=True)
    lines = done.stdout.splitlines()
    nist, oai, srsran, unknown = (next(line for line in lines if cell.name in line) for cell in ric.cells)
    assert nist.startswith("ok") and "rsrp_count, ul_snr" in nist
    assert oai.startswith("ok") and "MAC" in oai and "ul_snr" in oai
    assert srsran.startswith("warning") and "dl_kbps, ul_kbps, dl_prbs, ul_prbs" in srsran
    assert unknown.startswith("failed") and "Vendor.Sinr" in done.stdout
    assert done.returncode == 1 and done.stdout.endswith("The first hop that fails: E2 node.\n")
