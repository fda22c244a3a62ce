"""Who is told."""

from pydantic import AnyHttpUrl, Field, Secret, SecretStr
from pydantic_settings import BaseSettings

from jamwatch.service.settings import BaseUrl


class NotifySettings(BaseSettings):
    alarm_url: BaseUrl | None = Field("http://127.0.0.1:8083", description="OSC's alarm manager, or `none`.")
    webhook_url: Secret[AnyHttpUrl] | None = Field(
        None, description="Gets a POST as each incident, loss of telemetry or blind spell begins and ends."
    )
    webhook_token: SecretStr | None = Field(None, description="Sent to the webhook as a bearer token.")
    telemetry_grace_s: float = Field(
        15.0, ge=0, le=3600, description="How long a node or its subscription may be gone before anyone is told."
    )
    lapse_grace_s: float = Field(
        1800.0,
        gt=0,
        le=7 * 86_400,
        description="How long a cell may be blind, or no cell report a UE, before the webhook is told.",
    )
    heartbeat_url: Secret[AnyHttpUrl] | None = Field(
        None, description="A dead-man's switch. Gets a POST while a jam would be paged; `{shard}` in it is the index."
    )
    heartbeat_s: float = Field(60.0, gt=0, le=3600, description="Time between heartbeats.")
