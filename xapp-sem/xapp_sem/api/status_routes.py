"""What operators read: the xApp's status, its nodes, cells, incidents and policies. And accepting a new level."""

import asyncio
from collections.abc import Callable, Sequence
from itertools import islice
from typing import Annotated, Any, TypeVar

from fastapi import APIRouter, Depends, HTTPException, Query, Response
from pydantic import BaseModel

from jamwatch.api.views import CellView, FeedView, IncidentView, NodeView, PolicyView, StatusView
from xapp_sem.api.cell_states import cell_views, cells_by_state
from xapp_sem.api.running_xapp import RunningXapp
from xapp_sem.descriptor import VERSION
from xapp_sem.ric.indications import IndicationReader
from xapp_sem.ric.node import Node
from xapp_sem.ric.silences import EXPLANATIONS

NOT_FOUND: dict[int | str, dict[str, Any]] = {404: {"description": "This xApp has no such thing."}}
_ITEMS_PER_TURN = 16

Item = TypeVar("Item")


def status_routes(xapp: RunningXapp) -> APIRouter:
    router = APIRouter(tags=["status"], dependencies=[Depends(xapp.tokens.require_read)])
    monitor, incidents = xapp.monitor, xapp.state.incidents

    def index_of(cell: str) -> int:
        if cell not in monitor.cell_names:
            raise HTTPException(404, "this xApp watches no such cell")
        return monitor.cell_index(cell)

    @router.get("/status")
    async def status() -> StatusView:
        return _status(xapp)

    @router.get("/nodes", response_model=list[NodeView])
    async def nodes() -> Response:
        """What each E2 node offers, what was asked of it, and why it gives nothing if it does not."""
        if (ric := xapp.ric) is None:
            return Response("[]", media_type="application/json")
        return await _listed(_nodes(xapp), lambda some: [_node(ric.indications, node) for node in some])

    @router.get("/feeds", response_model=list[FeedView])
    async def feeds() -> Response:
        """What each feed gives, and why it gives nothing if it does not."""
        return await _listed(xapp.feeds, lambda some: [feed.view() for feed in some])

    @router.get("/cells", response_model=list[CellView])
    async def cells() -> Response:
        return await _listed(range(len(monitor.cell_names)), lambda some: cell_views(xapp, some))

    @router.post(
        "/cells/{cell:path}/accept-level", dependencies=[Depends(xapp.tokens.require_admin)], responses=NOT_FOUND
    )
    async def accept_level(cell: str) -> CellView:
        """Take the cell's present level as normal: its incident ends as `accepted`, and its UEs are learnt anew."""
        index = index_of(cell)
        monitor.accept_level(index, xapp.cell_now_s(index))
        if ended := xapp.notifier.accepted(cell):
            for listener in monitor.incident_listeners:
                listener(ended)
        xapp.state.save_cell_now(cell)
        await xapp.state.flush()
        return cell_views(xapp, [index])[0]

    @router.get("/cells/{cell:path}", responses=NOT_FOUND)
    async def one_cell(cell: str) -> CellView:
        return cell_views(xapp, [index_of(cell)])[0]

    @router.get("/incidents", response_model=list[IncidentView])
    async def list_incidents(
        is_open: Annotated[bool | None, Query(alias="open")] = None,
        cell: str | None = None,
        limit: Annotated[int, Query(ge=1, le=10_000)] = 100,
    ) -> Response:
        """Newest first."""
        matching = (
            each
            for each in reversed(xapp.incidents())
            if cell in (None, each.cell) and is_open in (None, each.closed_s is None)
        )
        return await _listed(list(islice(matching, limit)), lambda some: list(map(IncidentView.of, some)))

    @router.get("/incidents/{incident_id:path}", responses=NOT_FOUND)
    async def one_incident(incident_id: str) -> IncidentView:
        if incident_id not in incidents:
            raise HTTPException(404, "this xApp remembers no such incident")
        return IncidentView.of(incidents[incident_id].incident)

    @router.get("/policies")
    async def policies() -> list[PolicyView]:
        """Every policy that this shard has applied, whether or not it covers one of its cells."""
        return [
            PolicyView(
                policy_type_id=key.type_id,
                policy_id=key.policy_id,
                source=key.source,
                revision=policy.revision,
                shadow=policy.shadow,
                policy=policy.payload(),
            )
            for key, policy in xapp.policies.held.items()
        ]

    return router


async def _listed(items: Sequence[Item], views: Callable[[Sequence[Item]], Sequence[BaseModel]]) -> Response:
    """A JSON list made a few items at a time, so that reports are decided in between."""
    parts: list[str] = []
    for start in range(0, len(items), _ITEMS_PER_TURN):
        parts += [view.model_dump_json() for view in views(items[start : start + _ITEMS_PER_TURN])]
        await asyncio.sleep(0)
    return Response(f"[{','.join(parts)}]", media_type="application/json")


def _status(xapp: RunningXapp) -> StatusView:
    settings, ric, nodes, detector = xapp.settings, xapp.ric, _nodes(xapp), xapp.monitor.detector
    problems = xapp.problems | xapp.notifier.problems | ({"state": xapp.state.problem} if xapp.state.problem else {})
    states = cells_by_state(xapp)
    return StatusView(
        version=VERSION,
        instance=settings.instance_name,
        run_id=xapp.run_id,
        profile=settings.profile,
        shard_index=settings.shard_index,
        shard_count=settings.shard_count,
        has_routes=ric.has_routes if ric else None,
        registered=ric.registration.registered if ric else False,
        problems=problems | xapp.model_health.problems,
        nodes=len(nodes),
        subscribed_nodes=sum(node.state == "subscribed" for node in nodes),
        reports=xapp.monitor.reports,
        dropped_indications=xapp.intake.dropped["overload"],
        refused_reports=detector.refused_reports,
        open_incidents=states["jammed"],
        suspect_cells=states["suspect"],
    )


def _nodes(xapp: RunningXapp) -> list[Node]:
    return list(xapp.ric.subscriptions.nodes.values()) if xapp.ric else []


def _node(reader: IndicationReader, node: Node) -> NodeView:
    request = node.request
    accepted, shed, malformed = (
        0 if node.cell is None else int(counts[node.cell])
        for counts in (reader.accepted, reader.shed, reader.malformed)
    )
    silence = f"no report yet: {node.why_unheard}"
    cause = None if node.cell is None else reader.silence_causes.get(node.cell)
    problem = EXPLANATIONS[cause] if cause else node.problem
    return NodeView(
        node=node.name,
        state=node.state,
        problem=problem or (silence if node.state == "subscribed" and not accepted else None),
        stack=node.models.stack if node.models else None,
        service_model=request.service_model if request else None,
        offered=list(node.offered),
        requested=list(request.names if request else ()),
        channels=list(request.channels if request else ()),
        report_style=request.style if request else None,
        subscription_id=node.e2_id,
        indications=accepted,
        dropped_indications=shed,
        malformed_indications=malformed,
        indication_bytes=0 if node.cell is None else int(reader.indication_bytes[node.cell]),
        silence_cause=cause,
    )
