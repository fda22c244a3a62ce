"""The xApp's settings: JAMWATCH_XAPP_* variables, and those that OSC's chart gives every xApp."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, AliasChoices, Field, SecretStr, TypeAdapter, field_validator, model_validator
from pydantic.networks import AnyHttpUrl
from pydantic_settings import SettingsConfigDict

from jamwatch.logs.channels import CHANNEL_NAMES
from jamwatch.service.settings import ServiceSettings, default_data_dir

DEFAULT_ROUTE_PORT = 4561


def _base_url(text: str) -> str:
    TypeAdapter(AnyHttpUrl).validate_python(text)
    return text.rstrip("/")


Port = Annotated[int, Field(ge=0, le=65535)]
BaseUrl = Annotated[str, AfterValidator(_base_url)]
KpmName = Annotated[str, Field(pattern=r"^[ -~]{1,150}$")]


def _standard(variable: str, default: Any, description: str) -> Any:
    """A field that OSC's own variable sets."""
    return Field(default, description=description, validation_alias=AliasChoices(variable))


class XappSettings(ServiceSettings):
    model_config = SettingsConfigDict(env_prefix="JAMWATCH_XAPP_", env_parse_none_str="none")

    profile: Literal["osc", "srsran"] = Field(
        "osc", description="The kind of RIC. srsRAN's has no registration, route pushes, A1 mediator or alarm manager."
    )
    name: str = Field(
        "jamwatch",
        pattern=r"^[a-z0-9]([a-z0-9-]{0,28}[a-z0-9])?$",
        description="The application's name. Shards share it.",
    )
    shard_count: int = Field(1, ge=1, le=1024, description="How many xApps split the E2 nodes between them.")
    shard_index: int = Field(0, ge=0, description="Which of them this is. Shard 0 receives the A1 policies.")
    data_dir: Path = Field(
        default_factory=lambda: default_data_dir("xapp"), description="For generated tokens, and state without Redis."
    )

    http_port: Port = Field(8080, description="Health, metrics, the platform's callbacks and, without TLS, the API.")
    https_port: Port = Field(8443, description="The API, when TLS is on.")
    grpc_port: Port = Field(50051, description="The gRPC streams.")
    rmr_port: Port = Field(4560, description="RMR data.")
    route_port: Port = _standard("RMR_CTL_PORT", DEFAULT_ROUTE_PORT, "Where the routing manager pushes routes.")
    callback_host: str = Field(
        "127.0.0.1", description="The name by which the platform reaches the HTTP port; `http` in it becomes `rmr`."
    )
    transport: Literal["native", "ricxappframe"] = Field("native", description="Our RMR endpoint, or OSC's library.")
    rmr_source_id: str | None = _standard("RMR_SRC_ID", None, "Our name in RMR; by default from `callback_host`.")
    rmr_bind_host: str | None = _standard("RMR_BIND_IF", None, "The address that RMR listens on; by default `host`.")
    rmr_seed_routes: Path | None = _standard("RMR_SEED_RT", None, "A route table to start with.")
    rmr_route_service: str | None = _standard(
        "RMR_RTG_SVC", None, "A port to wait for routes on; host:port to ask for them too; -1 for no route port."
    )

    appmgr_url: BaseUrl = Field("http://127.0.0.1:8082", description="The application manager.")
    submgr_url: BaseUrl = Field("http://127.0.0.1:8088", description="The subscription manager.")
    e2mgr_url: BaseUrl = Field("http://127.0.0.1:3800", description="The E2 manager.")
    a1_url: BaseUrl | None = Field(
        "http://127.0.0.1:10000", description="The A1 mediator, asked for policies that were missed or deleted."
    )
    poll_s: float = Field(2.0, gt=0, le=600, description="Time between checks of nodes, subscriptions, registration.")

    period_ms: int = Field(1000, ge=10, le=60_000, description="The reporting period to ask for.")
    slice_sst: int = Field(1, ge=0, le=255, description="The SST of the slice whose UEs are reported.")
    slice_sd: str | None = Field(
        None, pattern=r"^(0[xX])?[0-9a-fA-F]{6}$", description="Its SD, as six hex digits. OAI needs an exact match."
    )
    kpm_names: dict[KpmName, str] = Field(
        default_factory=dict, description='More measurement names and their channels: {"Vendor.Sinr": "dl_sinr"}.'
    )
    clock: Literal["arrival", "header"] = Field(
        "arrival", description="What times a report: its arrival, or the stamp in its header."
    )
    lossless: bool = Field(
        False, description="For replays: when overloaded, make senders wait; only reports move the clock."
    )
    max_nodes: int = Field(4096, ge=1, le=65_534, description="E2 nodes that one xApp watches.")
    max_ues: int = Field(200_000, ge=1, description="UEs that one xApp follows.")
    max_ues_per_node: int = Field(4096, ge=1, description="UEs followed on one node.")

    save_state: bool = Field(True, description="Save baselines, incidents and policies, and resume from them.")
    save_interval_s: float = Field(10.0, gt=0, le=3600, description="Time between saves of each cell's baselines.")
    redis_host: str | None = _standard("DBAAS_SERVICE_HOST", None, "The RIC's Redis. Without it, state is in a file.")
    redis_port: Port = _standard("DBAAS_SERVICE_PORT", 6379, "Its port.")
    redis_sentinel_port: Port | None = _standard("DBAAS_SERVICE_SENTINEL_PORT", None, "Selects Sentinel.")
    redis_master_name: str | None = _standard("DBAAS_MASTER_NAME", None, "The master that Sentinel watches.")
    redis_cluster_hosts: str | None = _standard("DBAAS_CLUSTER_ADDR_LIST", None, "Servers that split SDL's namespaces.")

    alarm_url: BaseUrl | None = Field("http://127.0.0.1:8083", description="The alarm manager, or `none`.")
    webhook_url: SecretStr | None = Field(None, description="Gets a POST for each incident and loss of telemetry.")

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
    def _srsran_has_fewer_parts(self) -> Self:
        if self.profile == "srsran":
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
