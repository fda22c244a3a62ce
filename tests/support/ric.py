"""A plain E2 node and a hand-driven xApp, for trying the stand-in platform on its own."""

import asyncio
import json
from contextlib import AsyncExitStack, asynccontextmanager

import httpx
from fastapi import FastAPI, Request, Response

from e2_sim.platform import Platform, PlatformSettings, RanFunction
from jamwatch.service.http import serve_http
from tests.support.rmr import endpoint, soon, until

MEID = "gnb_001_001_00000001"
KPM = RanFunction(2, b"\x0a\x1b", 1, "1.3.6.1.4.1.53148.1.2.2.2")
POLICY_TYPE = {
    "name": "jam",
    "description": "Settings",
    "policy_type_id": 20100,
    "create_schema": {"type": "object", "properties": {"threshold": {"type": "number"}}, "additionalProperties": False},
}


class PlainNode:
    """Admits the first action of each subscription, unless given something to raise."""

    plmn = b"\x00\xf1\x10"
    gnb_id = 411

    def __init__(self, name=MEID):
        self.name = name
        self.requests = []
        self.subscriptions = set()
        self.raises = None

    def subscribe(self, requestor_id, instance_id, function_id, trigger, actions):
        self.requests.append((requestor_id, instance_id, function_id, trigger, actions))
        if self.raises:
            raise self.raises
        self.subscriptions.add(instance_id)
        return [actions[0][0]]

    def unsubscribe(self, requestor_id, instance_id, criticality):
        self.subscriptions.remove(instance_id)

    def reset(self):
        self.subscriptions.clear()


class ManualXapp:
    """Sends what a test tells it to, and keeps whatever is posted to it."""

    def __init__(self, ric, http, name):
        self.ric, self.http, self.name = ric, http, name
        self.posted = asyncio.Queue()
        self.post_status = 200
        self.served_config = None
        self.app = FastAPI()

        @self.app.post("/{path:path}")
        async def keep(path: str, request: Request):
            status = self.post_status
            self.posted.put_nowait((f"/{path}", await request.json()))
            return Response(status_code=status)

        @self.app.get("/ric/v1/config")
        async def config():
            return [{"metadata": {"xappName": name, "configType": "json"}, "config": self.served_config}]

    def host(self, kind):
        return f"service-ricxapp-{self.name}-{kind}.ricxapp"

    def descriptor(self, policies=(20100,)):
        data = {"name": "rmrdata", "rxMessages": ["RIC_INDICATION"], "txMessages": [], "policies": list(policies)}
        return {"messaging": {"ports": [{"name": "rmrroute", "port": self.rmr.control_port}, data]}}

    async def post_registration(self, **changes):
        body = {
            "appName": self.name,
            "appInstanceName": self.name,
            "httpEndpoint": f"{self.host('http')}:{self.http_port}",
            "rmrEndpoint": f"{self.host('rmr')}:{self.rmr.port}",
            "config": json.dumps(self.descriptor()),
        }
        return await self.http.post(f"{self.ric.appmgr.url}/ric/v1/register", json=body | changes)

    async def register(self, **changes):
        assert (await self.post_registration(**changes)).status_code == 201
        await until(lambda: self.rmr.routes.has_full_table)

    async def deregister(self):
        names = {"appName": self.name, "appInstanceName": self.name}
        return await self.http.post(f"{self.ric.appmgr.url}/ric/v1/deregister", json=names)

    def request(self, host=None, actions=1, **changes):
        actions = [{"ActionID": i, "ActionType": "report", "ActionDefinition": [1, 2]} for i in range(1, actions + 1)]
        detail = {"XappEventInstanceId": 9, "EventTriggers": [8, 3, 231], "ActionToBeSetupList": actions}
        client = {"Host": host or self.host("http"), "HTTPPort": self.http_port, "RMRPort": self.rmr.port}
        return {"ClientEndpoint": client, "Meid": MEID, "RANFunctionID": 2, "SubscriptionDetails": [detail], **changes}

    @property
    def subscriptions_url(self):
        return f"{self.ric.submgr.url}/ric/v1/subscriptions"

    async def subscribe(self, **changes):
        """Return the REST id, and the notification's one instance."""
        response = await self.http.post(self.subscriptions_url, json=self.request(**changes))
        assert response.status_code == 201
        path, notification = await soon(self.posted.get())
        assert path == "/ric/v1/subscriptions/response"
        assert response.json() == {"SubscriptionId": notification["SubscriptionId"], "SubscriptionInstances": None}
        [instance] = notification["SubscriptionInstances"]
        return notification["SubscriptionId"], instance

    async def subscribed(self, **changes):
        """Return the E2 id of a subscription that must succeed."""
        _, instance = await self.subscribe(**changes)
        assert instance["E2EventInstanceId"] > 0, instance
        return instance["E2EventInstanceId"]

    async def listed(self):
        return (await self.http.get(self.subscriptions_url)).json()


@asynccontextmanager
async def platform(**settings):
    async with Platform(PlatformSettings.on_free_ports(**{"cluster_names": True, **settings})) as ric:
        yield ric


@asynccontextmanager
async def manual_xapp(ric, name="jam", **rmr_options):
    async with AsyncExitStack() as stack:
        # No connection is kept, since parts are restarted between requests.
        client = httpx.AsyncClient(verify=False, trust_env=False, timeout=60, headers={"connection": "close"})
        xapp = ManualXapp(ric, await stack.enter_async_context(client), name)
        xapp.http_port = await stack.enter_async_context(serve_http(xapp.app, "127.0.0.1", 0))
        xapp.rmr = await stack.enter_async_context(endpoint(src_id=xapp.host("rmr"), hosts=ric.hosts, **rmr_options))
        yield xapp
