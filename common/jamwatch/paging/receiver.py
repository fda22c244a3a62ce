"""What every kind of destination has to do."""

from abc import ABC, abstractmethod
from typing import ClassVar, NamedTuple

from jamwatch.paging.events import Event, Trouble, trouble_of
from jamwatch.paging.messages import Message

AlarmKey = tuple[Trouble, str]
"""The trouble, and the cell. It is empty for a trouble of the whole xApp."""


class Alarm(NamedTuple):
    """When its trouble began and, for an incident, the page that people know it by, if the holder kept that."""

    since_s: float
    page_id: str | None = None


class Receiver(ABC):
    """One that is told `per_cell` gets each incident's beginning and end. Any other gets each page's, and updates."""

    takes_merged: ClassVar[bool] = True
    per_cell = False

    def takes(self, event: Event) -> bool:
        return True

    @abstractmethod
    async def send(self, message: Message) -> None:
        """Returns once the destination has taken it. `failures.attempt` reads whatever this raises."""


class AlarmHolder(Receiver):
    """A destination that holds one alarm for each trouble and cell until it is cleared, and can list them."""

    per_cell = True
    check_s: ClassVar[float]
    serves_one_ric: ClassVar[bool]

    @abstractmethod
    async def active(self) -> dict[AlarmKey, Alarm]:
        """Our alarms, of every shard."""

    @abstractmethod
    async def clear(self, key: AlarmKey, text: str) -> None: ...


def alarm_key(event: Event, cell: str | None) -> AlarmKey:
    return trouble_of(event), cell or ""
