"""Where notices go. The xApp and the rApp each have these settings."""

from typing import Annotated

from pydantic import AnyHttpUrl, Field, Secret, SecretStr, StringConstraints, field_validator

from jamwatch.service.settings import BaseUrl, SettingsGroup

SecretUrl = Secret[AnyHttpUrl]
_BUILT_IN = ("webhook", "alertmanager", "pagerduty", "alarm_manager")


class PagingSettings(SettingsGroup):
    console_url: BaseUrl = Field(
        "http://127.0.0.1:8090", description="Where people open the rApp's console. The link in each notice leads here."
    )
    webhook_url: SecretUrl | None = Field(None, description="Gets each notice as a POST of JSON.")
    webhook_token: SecretStr | None = Field(None, description="Sent to the webhook as a bearer token.")
    webhook_per_cell: bool = Field(
        True,
        description="The webhook gets each cell's incident. If it leads to people, set false for one page per jammer.",
    )
    alertmanager_urls: list[SecretUrl] = Field(
        default_factory=list, max_length=8, description="Prometheus Alertmanager: every replica, not a load balancer."
    )
    alertmanager_service: str = Field(
        "jamwatch",
        pattern=r"^[\w.-]{1,63}$",
        description="The `service` label of its alerts. Two RICs that share an Alertmanager need different ones.",
    )
    alertmanager_hold_s: float = Field(
        330.0,
        ge=0,
        le=86_400,
        description="The least time that an alert fires. Keep it above the route's `group_wait` and `group_interval`.",
    )
    pagerduty_url: SecretUrl | None = Field(
        None, description="PagerDuty's Events API, as `https://ROUTING_KEY@events.pagerduty.com`."
    )
    apprise_urls: dict[Annotated[str, StringConstraints(pattern=r"^[a-z][a-z0-9_-]{0,31}$")], SecretStr] = Field(
        default_factory=dict,
        max_length=16,
        description='Slack, Teams, e-mail and more: Apprise URLs under names of yours, as in {"chat": "slack://..."}.',
    )

    @field_validator("pagerduty_url")
    @classmethod
    def _has_a_routing_key(cls, url: SecretUrl | None) -> SecretUrl | None:
        if url and not url.get_secret_value().username:
            raise ValueError("put the routing key before the host, as in https://ROUTING_KEY@events.pagerduty.com")
        return url

    @field_validator("apprise_urls")
    @classmethod
    def _names_are_free(cls, urls: dict[str, SecretStr]) -> dict[str, SecretStr]:
        if taken := [name for name in urls if name.partition("-")[0] in _BUILT_IN]:
            raise ValueError(f"the name {taken[0]!r} is that of another kind of destination")
        return urls
