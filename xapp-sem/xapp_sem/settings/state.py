"""Where the state is saved. The DBAAS_* variables are those that the RIC gives to every xApp."""

from pathlib import Path

from pydantic import Field, SecretStr

from jamwatch.service.settings import SettingsGroup, default_data_dir

PORT_LIST = r"^\d{1,5}(,\d{1,5})*$"


class StateSettings(SettingsGroup):
    data_dir: Path = Field(
        default_factory=lambda: default_data_dir("xapp"),
        description="The folder for generated tokens, and for the state or, with Redis, a copy of it.",
    )
    save_state: bool = Field(True, description="Save baselines, incidents and policies, and resume from them.")
    sdl_namespace: str = Field(
        "jamwatch", pattern=r"^[\w.-]+$", description="The SDL namespace in Redis. Shards of one xApp share it."
    )
    redis_password: SecretStr | None = Field(None, description="The password of Redis, if it has one.")
    redis_host: str | None = Field(
        None, validation_alias="DBAAS_SERVICE_HOST", description="The host of Redis or Sentinel. Unset: a local file."
    )
    redis_cluster_hosts: str | None = Field(
        None,
        validation_alias="DBAAS_CLUSTER_ADDR_LIST",
        description="Several such hosts, comma-separated. The namespace picks one, as in SDL.",
    )
    redis_ports: str = Field(
        "6379", pattern=PORT_LIST, validation_alias="DBAAS_SERVICE_PORT", description="The Redis port of each host."
    )
    sentinel_ports: str | None = Field(
        None,
        pattern=PORT_LIST,
        validation_alias="DBAAS_SERVICE_SENTINEL_PORT",
        description="The Sentinel port of each host. It turns Sentinel on.",
    )
    sentinel_masters: str = Field(
        "dbaasmaster", validation_alias="DBAAS_MASTER_NAME", description="The master's name at each Sentinel."
    )
