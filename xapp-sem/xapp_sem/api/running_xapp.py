"""What the routes and the metrics read from the running xApp. `service.Xapp` provides it."""

from typing import Protocol

from prometheus_client import CollectorRegistry

from jamwatch.sem.results import Incident
from jamwatch.service.tokens import Tokens
from xapp_sem.api.streams import Streams
from xapp_sem.detection.intake import Intake
from xapp_sem.detection.monitor import Monitor
from xapp_sem.detection.source import Rank, Source
from xapp_sem.feeds.feed import Feed
from xapp_sem.learned.health import ModelHealth
from xapp_sem.learned.models import LearnedModels
from xapp_sem.notify.notifier import Notifier
from xapp_sem.policies.book import PolicyBook
from xapp_sem.problems import Problems
from xapp_sem.ric.source import RicSource
from xapp_sem.settings import XappSettings
from xapp_sem.state.saved import SavedState


class RunningXapp(Protocol):
    settings: XappSettings
    run_id: str
    is_ready: bool
    problems: Problems
    registry: CollectorRegistry
    tokens: Tokens
    monitor: Monitor
    intake: Intake
    ric: RicSource | None
    feeds: list[Feed]
    sources: dict[Rank, Source]
    models: LearnedModels
    model_health: ModelHealth
    policies: PolicyBook
    state: SavedState
    notifier: Notifier
    streams: Streams

    @property
    def is_alive(self) -> bool: ...

    def incidents(self) -> list[Incident]: ...

    def cell_now_s(self, cell: int) -> float: ...
