"""OSC's alarm manager, over REST. An alarm is identified by its kind and its cell."""

import re
import time
from typing import Any

import httpx
from pydantic import BaseModel, TypeAdapter

from xapp_sem.notify.messages import summary
from xapp_sem.state.records import Notice

APPLICATION_ID = "jamwatch"
JAMMING = 80001
TELEMETRY_LOST = 80002

_KINDS = {
    JAMMING: ("CRITICAL", "JAMMING SUSPECTED", "Check the incident's evidence, then search the cell for the source"),
    TELEMETRY_LOST: ("MAJOR", "JAMMING DETECTION HAS NO TELEMETRY", "Run `jamwatch doctor` to find the failing hop"),
}

SUBJECTS = {JAMMING: "incident", TELEMETRY_LOST: "telemetry"}

AlarmKey = tuple[int, str]


class _ActiveAlarm(BaseModel):
    applicationId: str = ""
    specificProblem: int = 0
    identifyingInfo: str = ""
    additionalInfo: str = ""
    AlarmTime: int = 0

    @property
    def raised_s(self) -> float:
        """The incident's id in our text is preferred, since a manager may stamp an alarm with its own time."""
        if named := re.search(r"-(\d{1,13})\)$", self.additionalInfo):
            return int(named[1]) / 1000
        return self.AlarmTime / 1e9 if 0 < self.AlarmTime < 2**63 else time.time()


# Go writes an empty list as null.
_ACTIVE_ALARMS: TypeAdapter[list[_ActiveAlarm] | None] = TypeAdapter(list[_ActiveAlarm] | None)


def alarm_key(notice: Notice) -> AlarmKey:
    return JAMMING if notice.incident else TELEMETRY_LOST, notice.cell


class AlarmManager:
    def __init__(self, client: httpx.AsyncClient, url: str) -> None:
        self._client, self._url = client, f"{url}/ric/v1/alarms"

    async def send(self, notice: Notice) -> None:
        if notice.event in ("incident.opened", "telemetry.lost"):
            await self._request("POST", "RAISE", alarm_key(notice), summary(notice), notice.time_s)
        else:
            await self.clear(alarm_key(notice), summary(notice), notice.time_s)

    async def clear(self, key: AlarmKey, text: str, time_s: float) -> None:
        await self._request("DELETE", "CLEAR", key, text, time_s)

    async def active(self) -> dict[AlarmKey, float]:
        """Our alarms, of every shard, that the manager holds, and when each was raised."""
        answer = (await self._client.get(f"{self._url}/active")).raise_for_status()
        return {
            (alarm.specificProblem, alarm.identifyingInfo): alarm.raised_s
            for alarm in _ACTIVE_ALARMS.validate_json(answer.content) or ()
            if alarm.applicationId == APPLICATION_ID and alarm.specificProblem in _KINDS
        }

    async def _define(self) -> None:
        timers = {"raiseDelay": 0, "clearDelay": 0, "timeToLive": 0}
        definitions = [
            {"alarmId": kind, "alarmText": text, "eventType": "communication", "operationInstructions": advice} | timers
            for kind, (_, text, advice) in _KINDS.items()
        ]
        (await self._client.post(f"{self._url}/define", json={"alarmdefinitions": definitions})).raise_for_status()

    async def _request(self, method: str, action: str, key: AlarmKey, text: str, time_s: float) -> None:
        # A restart can cost the manager its definitions, and it then ignores a raise or a clear without a word.
        await self._define()
        kind, cell = key
        alarm: dict[str, Any] = {
            "managedObjectId": "RIC",
            "applicationId": APPLICATION_ID,
            "specificProblem": kind,
            "perceivedSeverity": _KINDS[kind][0],
            "identifyingInfo": cell,
            "additionalInfo": text,
            "AlarmAction": action,
            "AlarmTime": round(time_s * 1e9),
        }
        (await self._client.request(method, self._url, json=alarm)).raise_for_status()
