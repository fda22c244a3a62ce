"""A real Alertmanager, and local servers that answer as the documentation of PagerDuty, Slack and Teams says."""

import email
import email.policy
import json
from contextlib import asynccontextmanager, contextmanager

import httpx
from aiosmtpd.controller import Controller
from fastapi import FastAPI, Request, Response

from jamwatch.service.http import serve_http
from tests.support.programs import Program, free_port

ROUTING_KEY = "0123456789abcdef0123456789abcdef"


class AlertmanagerProgram(Program):
    """It passes what it groups on to a webhook, and like the real one keeps no alert on disk."""

    def __init__(self, executable, folder, webhook_url, group_wait="0s", group_interval="200ms"):
        port = free_port()
        route = {"receiver": "hook", "group_by": ["alertname", "page_id"], "group_wait": group_wait}
        hook = {"name": "hook", "webhook_configs": [{"url": webhook_url}]}
        config = folder / f"alertmanager-{port}.json"
        config.write_text(json.dumps({"route": route | {"group_interval": group_interval}, "receivers": [hook]}))
        options = [f"--config.file={config}", f"--storage.path={folder}", f"--web.listen-address=127.0.0.1:{port}"]
        super().__init__([executable, *options, "--cluster.listen-address="], config.with_suffix(".log"))
        self.url = f"http://127.0.0.1:{port}"

    async def firing(self):
        async with httpx.AsyncClient(trust_env=False) as client:
            return (await client.get(f"{self.url}/api/v2/alerts")).json()


class Service:
    """`taken` holds the valid bodies. `answers` are given first, one for each request, and take nothing."""

    def __init__(self):
        self.taken, self.answers, self.requests = [], [], 0


@asynccontextmanager
async def _serving(service, path, answer, tls=None):
    app = FastAPI()

    @app.post(path)
    async def receive(request: Request):
        service.requests += 1
        if service.answers:
            return service.answers.pop(0)
        body = await request.json()
        response, is_taken = answer(body)
        service.taken += [body] * is_taken
        return response

    async with serve_http(app, "127.0.0.1", 0, tls=tls) as service.port:
        yield service


def pagerduty():
    """Events API v2. `alerts` gives the state of each deduplication key."""
    service = Service()
    service.alerts = {}

    def answer(body):
        action, key, payload = body.get("event_action"), body.get("dedup_key", ""), body.get("payload", {})
        is_described = (
            0 < len(payload.get("summary", "")) <= 1024
            and payload.get("source")
            and payload.get("severity") in ("critical", "error", "warning", "info")
        )
        is_valid = action in ("acknowledge", "resolve") or (action == "trigger" and is_described)
        if not (is_valid and body.get("routing_key") == ROUTING_KEY and 0 < len(key) <= 255):
            return Response('{"status": "invalid event"}', 400), False
        is_open = service.alerts.get(key, "resolve") != "resolve"
        # A trigger only adds to the log of an open alert, and the other actions do nothing without one.
        if is_open != (action == "trigger"):
            service.alerts[key] = action
        return Response(json.dumps({"status": "success", "dedup_key": key}), 202), True

    return _serving(service, "/v2/enqueue", answer)


def slack():
    """An incoming webhook."""

    def answer(body):
        has_text = bool(body.get("text") or body.get("blocks") or body.get("attachments"))
        return Response("ok" if has_text else "no_text", 200 if has_text else 400), has_text

    return _serving(Service(), "/services/T1/B1/secret", answer)


def teams(tls):
    """A Workflows trigger. It answers 202 to anything, and posts only a message with an Adaptive Card."""

    def answer(body):
        cards = [
            each["content"]
            for each in body.get("attachments", ())
            if each.get("contentType") == "application/vnd.microsoft.card.adaptive"
        ]
        is_card = body.get("type") == "message" and [card.get("type") for card in cards] == ["AdaptiveCard"]
        return Response(status_code=202), is_card

    return _serving(Service(), "/workflows/flow/triggers/manual/paths/invoke", answer, tls)


@contextmanager
def mail_server():
    service = Service()
    service.port = free_port()

    class Handler:
        async def handle_DATA(self, server, session, envelope):
            if service.answers:
                return service.answers.pop(0)
            service.taken.append(email.message_from_bytes(envelope.content, policy=email.policy.default))
            return "250 OK"

    controller = Controller(Handler(), "127.0.0.1", service.port, server_hostname="localhost")
    controller.start()
    try:
        yield service
    finally:
        controller.stop()
