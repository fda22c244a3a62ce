"""The E2 manager: which nodes there are, and what they offer. The list lives in Redis, so it outlives a restart."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from fastapi import FastAPI, HTTPException

from e2_sim.platform.dns import ClusterDns
from e2_sim.platform.part import Part
from e2_sim.platform.settings import PlatformSettings


@dataclass(frozen=True)
class RanFunction:
    id: int
    definition: bytes
    revision: int
    oid: str


@dataclass
class NodeRecord:
    plmn: bytes
    gnb_id: int
    functions: Sequence[RanFunction]
    termination: str
    status: str = "CONNECTED"


class E2Manager(Part):
    name = "e2mgr"

    def __init__(self, settings: PlatformSettings, dns: ClusterDns) -> None:
        super().__init__(settings, dns)
        self.nodes: dict[str, NodeRecord] = {}
        self.status_listeners: list[Callable[[str], None]] = []

    def is_connected(self, meid: str) -> bool:
        return meid in self.nodes and self.nodes[meid].status == "CONNECTED"

    def set_status(self, meid: str, status: str) -> None:
        self.nodes[meid].status = status
        for listener in self.status_listeners:
            listener(meid)

    def add_routes(self, app: FastAPI) -> None:
        @app.get("/v1/health")
        async def health() -> None: ...

        @app.get("/v1/nodeb/states")
        async def states() -> list[dict[str, Any]]:
            return [{"inventoryName": meid, **_identity(node)} for meid, node in self.nodes.items()]

        @app.get("/v1/nodeb/{meid}")
        async def details(meid: str) -> dict[str, Any]:
            if meid not in self.nodes:
                raise HTTPException(404, "Resource not found")
            node = self.nodes[meid]
            gnb = _without_zeros(ranFunctions=[_function(function) for function in node.functions])
            associated = _without_zeros(associatedE2tInstanceAddress=self.is_connected(meid) and node.termination)
            return {"ranName": meid, **_identity(node), "nodeType": "GNB", "gnb": gnb, **associated}


def _identity(node: NodeRecord) -> dict[str, Any]:
    global_id = {"plmnId": node.plmn.hex().upper(), "nbId": f"{node.gnb_id:022b}"}
    return {"globalNbId": global_id, "connectionStatus": node.status}


def _function(function: RanFunction) -> dict[str, Any]:
    return _without_zeros(
        ranFunctionId=function.id,
        ranFunctionDefinition=function.definition.hex().upper(),
        ranFunctionRevision=function.revision,
        ranFunctionOid=function.oid,
    )


def _without_zeros(**fields: Any) -> dict[str, Any]:
    """Protobuf's JSON leaves out zero values, function id 0 among them."""
    return {name: value for name, value in fields.items() if value}
