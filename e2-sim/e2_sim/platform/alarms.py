"""The alarm manager. Active alarms and the history are on a volume; definitions are lost on a restart."""

import time
from collections import deque
from contextlib import suppress
from typing import Any

from fastapi import FastAPI, HTTPException, Request
from pydantic import BaseModel, Field, ValidationError

from e2_sim.platform.dns import ClusterDns
from e2_sim.platform.part import CamelCase, Part
from e2_sim.platform.settings import PlatformSettings
from jamwatch.oran.rmr import Message, MessageType

_BUILT_IN = (72004, 72007, 72008)


class _Definition(CamelCase):
    alarm_id: int = 0
    alarm_text: str = ""
    event_type: str = ""
    operation_instructions: str = ""
    raise_delay: int = 0
    clear_delay: int = 0
    time_to_live: int = 0


class _Definitions(BaseModel):
    alarmdefinitions: list[_Definition] = []


class _Alarm(CamelCase):
    managed_object_id: str = Field(min_length=1)
    application_id: str = Field(min_length=1)
    specific_problem: int = 0
    perceived_severity: str = ""
    identifying_info: str = ""
    additional_info: str = ""
    action: str = Field(alias="AlarmAction")
    time_ns: int = Field(0, alias="AlarmTime")


class AlarmManager(Part):
    """Like the real one, it answers 200 to every alarm, and silently drops those that it cannot use."""

    name = "alarms"
    rmr_service = "service-ricplt-alarmmanager-rmr.ricplt:4560"

    def __init__(self, settings: PlatformSettings, dns: ClusterDns) -> None:
        super().__init__(settings, dns)
        self._definitions: dict[int, _Definition] = {}
        self._active: dict[tuple[str, str, int, str], dict[str, Any]] = {}
        self._history: deque[dict[str, Any]] = deque(maxlen=20_000)

    @property
    def active(self) -> list[dict[str, Any]]:
        return list(self._active.values())

    @property
    def history(self) -> list[dict[str, Any]]:
        return list(self._history)

    def add_routes(self, app: FastAPI) -> None:
        @app.get("/ric/v1/health/alive")
        @app.get("/ric/v1/health/ready")
        async def health() -> None: ...

        @app.api_route("/ric/v1/alarms", methods=["POST", "DELETE"])
        async def raise_or_clear(request: Request) -> None:
            self._take(await request.body())  # The body's action decides, not the method.

        @app.get("/ric/v1/alarms/active")
        async def active() -> list[dict[str, Any]]:
            return self.active

        @app.get("/ric/v1/alarms/history")
        async def history() -> list[dict[str, Any]]:
            return self.history

        @app.post("/ric/v1/alarms/define")
        async def define(body: _Definitions) -> None:
            for definition in body.alarmdefinitions:
                self._definitions.setdefault(definition.alarm_id, definition)

        @app.get("/ric/v1/alarms/define")
        async def definitions() -> _Definitions:
            return _Definitions(alarmdefinitions=list(self._definitions.values()))

        @app.get("/ric/v1/alarms/define/{alarm_id}")
        async def definition(alarm_id: int) -> _Definition:
            if alarm_id not in self._definitions:
                raise HTTPException(400, "Non existent alarmId")
            return self._definitions[alarm_id]

    def on_start(self) -> None:
        self._definitions = {alarm_id: _Definition.model_construct(alarm_id=alarm_id) for alarm_id in _BUILT_IN}

    async def on_message(self, message: Message) -> None:
        if message.message_type == MessageType.ALARM_UPDATE:
            self._take(message.payload)

    def _take(self, body: bytes) -> None:
        with suppress(ValidationError):
            alarm = _Alarm.model_validate_json(body)
            if alarm.specific_problem in self._definitions:
                self._apply(alarm)

    def _apply(self, alarm: _Alarm) -> None:
        identity = alarm.managed_object_id, alarm.application_id, alarm.specific_problem, alarm.identifying_info
        record = alarm.model_dump(by_alias=True) | {"AlarmTime": alarm.time_ns or time.time_ns()}
        standing = self._active.get(identity)
        if alarm.action == "RAISE" and not (standing and standing["perceivedSeverity"] == alarm.perceived_severity):
            self._active[identity] = record
            self._history.append(record)
        elif alarm.action == "CLEAR" and standing:
            del self._active[identity]
            self._history.append(record)
