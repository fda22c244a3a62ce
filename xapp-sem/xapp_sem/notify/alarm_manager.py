"""OSC's alarm manager, over REST. An alarm is identified by its kind and its cell."""

import re
import time
from typing import Any

import httpx
from pydantic import BaseModel, TypeAdapter

from jamwatch.paging.events import Event, Trouble, phase_of, trouble_of
from jamwatch.paging.messages import Message
from jamwatch.paging.receiver import Alarm, AlarmHolder, AlarmKey, alarm_key

APPLICATION_ID = "jamwatch"
JAMMING = 80001
TELEMETRY_LOST = 80002
TEST = 80003

_KINDS = {
    JAMMING: ("CRITICAL", "JAMMING SUSPECTED", "Check the incident's evidence, then search the cell for the source"),
    TELEMETRY_LOST: ("MAJOR", "JAMMING DETECTION HAS NO TELEMETRY", "Run `jamwatch doctor` to find the failing hop"),
    TEST: ("CRITICAL", "JAMWATCH TEST PAGE", "Nothing is wrong: an operator asked for this test"),
}
_KIND_OF: dict[Trouble, int] = {"incident": JAMMING, "telemetry": TELEMETRY_LOST, "test": TEST}
_TROUBLE_OF = {kind: trouble for trouble, kind in _KIND_OF.items()}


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

    @property
    def page_id(self) -> str | None:
        named = re.search(r" \(page (.{1,256}-\d{1,13})\) \(incident ", self.additionalInfo)
        return named[1] if named else None


# Go writes an empty list as null.
_ACTIVE_ALARMS: TypeAdapter[list[_ActiveAlarm] | None] = TypeAdapter(list[_ActiveAlarm] | None)


class AlarmManager(AlarmHolder):
    takes_merged = False
    check_s = 2.0
    serves_one_ric = True

    def __init__(self, client: httpx.AsyncClient, url: str) -> None:
        self._client, self._url = client, f"{url}/ric/v1/alarms"

    def takes(self, event: Event) -> bool:
        return trouble_of(event) in _KIND_OF and phase_of(event) in ("beginning", "end")

    async def send(self, message: Message) -> None:
        alarm = alarm_key(message.event, message.cell or message.xapp), message.summary, message.time_s
        if phase_of(message.event) == "beginning":
            await self._request("POST", "RAISE", *alarm)
        if phase_of(message.event) == "end" or message.event == "test.page":
            await self._request("DELETE", "CLEAR", *alarm)

    async def clear(self, key: AlarmKey, text: str) -> None:
        await self._request("DELETE", "CLEAR", key, text, time.time())

    async def active(self) -> dict[AlarmKey, Alarm]:
        answer = (await self._client.get(f"{self._url}/active")).raise_for_status()
        return {
            (_TROUBLE_OF[alarm.specificProblem], alarm.identifyingInfo): Alarm(alarm.raised_s, alarm.page_id)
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
        kind, cell = _KIND_OF[key[0]], key[1]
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
