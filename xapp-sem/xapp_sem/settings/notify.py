"""Who is told, and when."""

from pydantic import Field

from jamwatch.paging.settings import PagingSettings, SecretUrl
from jamwatch.service.settings import BaseUrl


class NotifySettings(PagingSettings):
    alarm_url: BaseUrl | None = Field("http://127.0.0.1:8083", description="OSC's alarm manager, or `none`.")
    remind_s: float = Field(
        900.0,
        ge=0,
        le=7 * 86_400,
        description="Time between reminders of an incident that nobody has taken; 0 for none.",
    )
    telemetry_grace_s: float = Field(
        15.0, ge=0, le=3600, description="How long a node or its subscription may be gone before anyone is told."
    )
    lapse_grace_s: float = Field(
        1800.0,
        gt=0,
        le=7 * 86_400,
        description="How long a cell may be blind, or the xApp hear of no UE or no node, before anyone is told.",
    )
    heartbeat_url: SecretUrl | None = Field(
        None, description="A dead-man's switch. Gets a POST while a jam would be paged; `{shard}` in it is the index."
    )
    heartbeat_s: float = Field(60.0, gt=0, le=3600, description="Time between heartbeats.")
