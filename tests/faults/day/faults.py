"""What goes wrong. Each fault is an async context manager: the simulated time that passes inside it is spoilt."""

import asyncio
import shutil
import signal
from contextlib import asynccontextmanager
from functools import partial

import redis
from fastapi import Response

from tests.support.programs import eventually

TOTAL_LOSS = "all of the xApp's state lost"


async def until_all_is_told(rig):
    async def nothing_waits():
        """A page or an end that was refused is offered again. A lesser notice may stay set aside."""
        notices = await rig.xapp_api.get("/notices?limit=1000")
        return all(
            each["superseded"] and each["event"] not in ("incident.opened", "incident.closed") for each in notices
        )

    await eventually(nothing_waits, rig.explain)


@asynccontextmanager
async def killed(rig, rng, programs, emptied=()):
    """Redis keeps nothing on disk, so killing it empties it. `emptied` names the data folders that are lost too."""
    if "redis" in programs and "xapp" in emptied:
        # With every store gone, only the alarms are left, and they know nothing of a notice that was waiting.
        await until_all_is_told(rig)
    elif "xapp" in emptied:
        # A simulated hour passes in under a second, so Redis may still be empty from the fault before.
        with redis.Redis("127.0.0.1", rig.redis.port) as store:
            await eventually(lambda: all(store.keys(f"*,cell:{radio.name}") for radio in rig.radios), rig.explain)
    for name in programs:
        getattr(rig, name).kill()
    for name in emptied:
        shutil.rmtree(rig.folder / name, ignore_errors=True)
    yield
    for name in rng.sample(programs, len(programs)):
        getattr(rig, name).start()


@asynccontextmanager
async def paused(rig, rng, program):
    process = getattr(rig, program).process
    process.send_signal(signal.SIGSTOP)
    yield
    await asyncio.sleep(rng.uniform(0.5, 4))
    process.send_signal(signal.SIGCONT)


@asynccontextmanager
async def stopped(rig, rng, part):
    await rig.platform.parts[part].stop()
    yield
    await rig.platform.parts[part].start()


@asynccontextmanager
async def node_switched_off(rig, rng):
    radio = rng.choice(rig.radios)
    radio.is_on = False
    radio.cell.link.disconnect()
    yield

    async def is_not_clear():
        apis = rig.xapp_api, rig.rapp_api
        states = [cell["state"] for api in apis for cell in await api.get("/cells") if cell["cell"] == radio.name]
        return states in (["silent"] * 2, ["jammed"] * 2)

    await eventually(is_not_clear, rig.explain)
    await asyncio.sleep(rng.uniform(0, 3))
    radio.is_on = True


FAULTS = {
    "xApp killed": partial(killed, programs=["xapp"]),
    "xApp and Redis killed": partial(killed, programs=["xapp", "redis"]),
    "xApp's folder lost": partial(killed, programs=["xapp"], emptied=["xapp"]),
    TOTAL_LOSS: partial(killed, programs=["xapp", "redis"], emptied=["xapp"]),
    "both apps killed": partial(killed, programs=["xapp", "rapp"]),
    "rApp's folder lost": partial(killed, programs=["rapp"], emptied=["rapp"]),
    "Redis emptied": partial(killed, programs=["redis"]),
    **{f"{name} paused": partial(paused, program=name) for name in ("xapp", "rapp", "redis")},
    **{f"{name} stopped": partial(stopped, part=name) for name in ("e2term", "e2mgr", "submgr", "alarms")},
    "node switched off": node_switched_off,
}


def mend_receivers(rig):
    inbox = rig.inbox
    inbox.status_for, inbox.delay_for, inbox.answer_headers = lambda _: 204, lambda _: 0, {}
    rig.pagerduty.answers.clear()


def spoil_receivers(rig, rng):
    """For everything, or for one cell or one event. It lasts until they are next mended or spoilt."""
    mend_receivers(rig)
    field, value = rng.choice(
        [
            ("format_version", 1),
            ("cell", rng.choice(rig.radios).name),
            ("event", rng.choice(["incident.opened", "incident.closed"])),
        ]
    )
    status, inbox = rng.choice([400, 429, 500, 503, None]), rig.inbox
    if status is None:
        delay_s = rng.choice([0.5, 4])
        inbox.delay_for = lambda body: delay_s * (body[field] == value)
    else:
        inbox.status_for = lambda body: status if body[field] == value else 204
        inbox.answer_headers = {"Retry-After": "1"} if status == 429 else {}
        refusals = rng.randint(1, 8)
        rig.pagerduty.answers += [Response(status_code=status, headers=inbox.answer_headers) for _ in range(refusals)]
    return f"receivers: {status or 'slow'} for {field} {value}"
