"""Asks the E2 manager which nodes are connected and what they offer. Its JSON leaves out every zero value."""

from urllib.parse import quote

from pydantic import Field, TypeAdapter
from typing_extensions import TypedDict

from xapp_sem.ric.peer import CamelCased, Peer


class RanFunction(CamelCased):
    ran_function_id: int = 0
    ran_function_definition: str = ""
    ran_function_oid: str = ""

    @property
    def definition_hex(self) -> str:
        return "".join(self.ran_function_definition.split())


class _Component(CamelCased):
    interface: str | int = Field("ng", alias="e2nodeComponentInterfaceType")


class _Gnb(CamelCased):
    ran_functions: list[RanFunction] | None = None
    node_configs: list[_Component] | None = None


class NodeInfo(CamelCased):
    gnb: _Gnb = _Gnb()
    termination: str = Field("", alias="associatedE2tInstanceAddress")  # Its RMR address.
    node_type: str = Field("", alias="gnbNodeType")  # "gNB_DU", "gNB_CU_UP", or "gNB", which a CU is too

    @property
    def ran_functions(self) -> list[RanFunction]:
        return self.gnb.ran_functions or []

    @property
    def interfaces(self) -> set[str]:
        """Those that it listed in E2 Setup, such as "ng", "f1" and "e1"."""
        return {str(component.interface) for component in self.gnb.node_configs or ()}


class _NodeState(TypedDict, total=False):
    inventoryName: str
    connectionStatus: str


_STATES: TypeAdapter[list[_NodeState] | None] = TypeAdapter(list[_NodeState] | None)
_INFO = TypeAdapter(NodeInfo)


async def connected_nodes(e2mgr: Peer) -> set[str]:
    states = await e2mgr.read("/v1/nodeb/states", _STATES) or []
    return {state.get("inventoryName", "") for state in states if state.get("connectionStatus") == "CONNECTED"} - {""}


async def node_info(e2mgr: Peer, node: str) -> NodeInfo:
    return await e2mgr.read(f"/v1/nodeb/{quote(node, safe='')}", _INFO)
