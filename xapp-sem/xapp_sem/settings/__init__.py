"""The xApp's settings: JAMWATCH_XAPP_* variables, and those that OSC's chart gives every xApp."""

from typing import Annotated, Literal, Self

from pydantic import Field, field_validator, model_validator
from pydantic_settings import SettingsConfigDict

from jamwatch.logs.channels import CHANNEL_NAMES
from jamwatch.oran.rmr.settings import RmrSettings
from jamwatch.sem.live.detector import MAX_UES, MAX_UES_PER_CELL
from jamwatch.service.settings import BaseUrl, ServiceSettings, load_settings
from xapp_sem.settings.feeds import FeedSettings
from xapp_sem.settings.learned import LearnedSettings
from xapp_sem.settings.notify import NotifySettings
from xapp_sem.settings.state import StateSettings

Port = Annotated[int, Field(ge=0, le=65535)]
KpmName = Annotated[str, Field(pattern=r"^[ -~]{1,150}$")]


class XappSettings(ServiceSettings, StateSettings, NotifySettings, LearnedSettings, FeedSettings):
    model_config = SettingsConfigDict(env_prefix="JAMWATCH_XAPP_", env_parse_none_str="none")

    profile: Literal["osc", "srsran", "none"] = Field(
        "osc",
        description="The kind of RIC, or `none`. srsRAN's has no registration, route pushes, A1 or alarm manager.",
    )
    name: str = Field(
        "jamwatch",
        pattern=r"^[a-z0-9]([a-z0-9-]{0,28}[a-z0-9])?$",
        description="The application's name. Shards share it.",
    )
    shard_count: int = Field(1, ge=1, le=1024, description="How many xApps split the E2 nodes between them.")
    shard_index: int = Field(0, ge=0, description="Which of them this is. Shard 0 receives the A1 policies.")

    http_port: Port = Field(8080, description="Health, metrics, the platform's callbacks and, without TLS, the API.")
    https_port: Port = Field(8443, description="The API, when TLS is on.")
    grpc_port: Port = Field(50051, description="The gRPC streams.")
    rmr_port: Port = Field(4560, description="RMR data.")
    route_port: Port | None = Field(None, description="For route pushes. By default as the RMR_* variables say: 4561.")
    callback_host: str = Field(
        "127.0.0.1", description="The name by which the platform reaches the HTTP port; `http` in it becomes `rmr`."
    )
    transport: Literal["native", "ricxappframe"] = Field("native", description="Our RMR endpoint, or OSC's library.")

    appmgr_url: BaseUrl = Field("http://127.0.0.1:8082", description="The application manager.")
    submgr_url: BaseUrl = Field("http://127.0.0.1:8088", description="The subscription manager.")
    submgr_status_port: Port = Field(8080, description="Its status pages' port, if that address does not serve them.")
    e2mgr_url: BaseUrl = Field("http://127.0.0.1:3800", description="The E2 manager.")
    a1_url: BaseUrl | None = Field(
        "http://127.0.0.1:10000", description="The A1 mediator, asked for policies that were missed or deleted."
    )
    poll_s: float = Field(2.0, gt=0, le=60, description="Time between checks of nodes, subscriptions, registration.")

    period_ms: int = Field(1000, ge=10, le=60_000, description="The reporting period to ask for.")
    slice_sst: int = Field(1, ge=0, le=255, description="The SST of the slice whose UEs are reported.")
    slice_sd: str | None = Field(
        None, pattern=r"^(0[xX])?[0-9a-fA-F]{6}$", description="Its SD, as six hex digits. OAI needs an exact match."
    )
    service_model: Literal["auto", "kpm"] = Field(
        "auto", description="With `auto`, a node whose KPM has no radio channel is read by OAI's MAC model, if offered."
    )
    kpm_names: dict[KpmName, str] = Field(
        default_factory=dict, description='More measurement names and their channels: {"Vendor.Sinr": "dl_sinr"}.'
    )
    measurements: Literal["all", "needed", "fewest"] = Field(
        "needed", description="Ask for every known one, those that SEM uses, or the fewest, which fit the most UEs."
    )
    max_indication_bytes: int = Field(8192, ge=1000, description="The size above which the E2 termination drops one.")
    clock: Literal["arrival", "header"] = Field(
        "arrival",
        description="What times a report: its arrival, or its stamp. A feed's intervals are its stamps'.",
    )
    lossless: bool = Field(
        False, description="For replays: when overloaded, make senders wait; only reports move the clock."
    )
    max_nodes: int = Field(4096, ge=1, le=65_534, description="E2 nodes and feeds' cells that one xApp watches.")
    max_ues: int = Field(MAX_UES, ge=1, description="UEs that one xApp follows.")
    max_ues_per_node: int = Field(MAX_UES_PER_CELL, ge=1, description="UEs followed on one node.")

    @field_validator("profile", mode="before")
    @classmethod
    def _none_is_a_profile(cls, profile: object) -> object:
        """In every other setting, that word stands for no value."""
        return profile or "none"

    @field_validator("name")
    @classmethod
    def _survives_the_subscription_manager(cls, name: str) -> str:
        if "http" in name:
            raise ValueError("the subscription manager turns every `http` in a name into `rmr`, so leave it out")
        return name

    @field_validator("kpm_names")
    @classmethod
    def _names_map_to_channels(cls, names: dict[str, str]) -> dict[str, str]:
        if unknown := sorted(set(names.values()) - set(CHANNEL_NAMES)):
            raise ValueError(f"no channel is called {', '.join(unknown)}; choose from {', '.join(CHANNEL_NAMES)}")
        return names

    @model_validator(mode="after")
    def _shard_exists(self) -> Self:
        if self.shard_index >= self.shard_count:
            raise ValueError(f"shard_index must be below shard_count, {self.shard_count}")
        return self

    @model_validator(mode="after")
    def _feeds_can_be_read(self) -> Self:
        if self.profile == "none" and not self.feeds:
            raise ValueError("with no RIC, `feeds` must list at least one")
        if self.shard_count > 1 and any(address.kind == "srsran+udp" for address in self.feed_addresses):
            raise ValueError("a datagram reaches only one shard, so give srsran+udp feeds an xApp that has one shard")
        return self

    @model_validator(mode="after")
    def _only_osc_has_every_part(self) -> Self:
        if self.profile != "osc":
            self.a1_url = None
            if "alarm_url" not in self.model_fields_set:
                self.alarm_url = None
        return self

    @property
    def instance_name(self) -> str:
        """What this shard registers as. On Kubernetes its Services must be `service-ricxapp-<this>-rmr` and `-http`."""
        return self.name if self.shard_count == 1 else f"{self.name}-{self.shard_index}"

    @property
    def rmr_host(self) -> str:
        """Where the subscription manager routes our indications."""
        return self.callback_host.replace("http", "rmr")

    @property
    def rmr_address(self) -> str:
        return f"{self.rmr_host}:{self.rmr_port}"

    def rmr(self) -> RmrSettings:
        """The RMR_* variables, with our own addresses for those that are not set."""
        given = load_settings(RmrSettings)
        ours: dict[str, object] = {"bind_if": self.host, "src_id": self.rmr_host}
        changes = {name: value for name, value in ours.items() if name not in given.model_fields_set}
        if self.profile == "srsran":
            # That RIC copies indications to 4561, where other xApps listen.
            changes["rtg_svc"] = "-1"
        elif self.route_port is not None:
            changes.update(ctl_port=self.route_port, rtg_svc=given.route_manager)
        return given.model_copy(update=changes)
