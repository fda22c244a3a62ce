"""The three services on free loopback ports, each pointed at the others. Keywords override settings.

async with simulator(log) as sim, xapp_for(sim, folder) as xapp, rapp_for(sim, xapp, folder) as rapp: ...
"""

import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from e2_sim.platform import PlatformSettings
from e2_sim.service import Simulator
from e2_sim.settings import SimSettings
from jamwatch.logs.log import Log
from xapp_sem.service import Xapp
from xapp_sem.settings import XappSettings

if TYPE_CHECKING:
    from rapp_optimizer.service import Rapp

_DEPLOYMENT_VARIABLES = ("JAMWATCH_SIM_", "JAMWATCH_XAPP_", "JAMWATCH_RAPP_", "RMR_", "DBAAS_")


def forget_deployment() -> None:
    """Drop this process's service settings: a replay must not page a real webhook, or write to a real Redis."""
    for name in [name for name in os.environ if name.upper().startswith(_DEPLOYMENT_VARIABLES)]:
        del os.environ[name]


def simulator(log: Log, **settings: Any) -> Simulator:
    """Flat out, with the log's own times."""
    wiring: dict[str, Any] = {"speed": 0, "keep_times": True, "platform": PlatformSettings.on_free_ports()}
    return Simulator(SimSettings(**wiring | settings), log)


def xapp_for(sim: Simulator, folder: Path, **settings: Any) -> Xapp:
    """It loses no report and keeps time by the stamps, so the pace of playing makes no difference."""
    ric = sim.platform
    wiring: dict[str, Any] = {
        **dict.fromkeys(("http_port", "grpc_port", "rmr_port", "route_port"), 0),
        "appmgr_url": ric.appmgr.url,
        "submgr_url": ric.submgr.url,
        "e2mgr_url": ric.e2mgr.url,
        "a1_url": ric.a1.url,
        "alarm_url": ric.alarms.url,
        "rapp_url": None,
        "data_dir": folder / "xapp",
        "save_state": False,
        "clock": "header",
        "lossless": True,
        "max_nodes": len(sim.nodes),
    }
    return Xapp(XappSettings(**wiring | settings))


@asynccontextmanager
async def rapp_for(sim: Simulator, xapp: Xapp, folder: Path, **settings: Any) -> AsyncIterator["Rapp"]:
    from rapp_optimizer.service import Rapp  # Slow to load, and a replay has no use for it.
    from rapp_optimizer.settings import RappSettings

    wiring: dict[str, Any] = {
        "port": 0,
        "data_dir": folder / "rapp",
        "xapp_urls": [xapp.url],
        "xapp_grpc": [f"127.0.0.1:{xapp.grpc_port}"],
        "xapp_token": xapp.tokens.admin,
        "mediator_url": sim.platform.a1.url,
        "pms_url": sim.platform.pms.url,
        "poll_s": 0.25,
        "auto_search_labels": 0,
    }
    async with Rapp(RappSettings(**wiring | settings)) as rapp:
        xapp.models.rapp_url = rapp.url
        yield rapp
