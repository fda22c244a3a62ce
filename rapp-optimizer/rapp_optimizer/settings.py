"""The rApp's settings, read from JAMWATCH_RAPP_* variables."""

from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, FilePath, SecretStr, StringConstraints, model_validator
from pydantic_settings import SettingsConfigDict

from jamwatch.paging.settings import PagingSettings
from jamwatch.service.settings import BaseUrl, ServiceSettings, default_data_dir

HostAndPort = Annotated[str, StringConstraints(pattern=r"^[^/\s]+:\d+$")]


class RappSettings(ServiceSettings, PagingSettings):
    model_config = SettingsConfigDict(env_prefix="JAMWATCH_RAPP_")

    port: int = Field(8090, ge=0, le=65535, description="The API, health and metrics.")
    data_dir: Path = Field(
        default_factory=lambda: default_data_dir("rapp"),
        description="Holds uploads, recordings, models, tokens and the SQLite database. One rApp uses it at a time.",
    )
    database_url: SecretStr | None = Field(
        None, description="`postgresql://USER:PASSWORD@HOST/NAME`, in place of SQLite."
    )

    xapp_urls: list[BaseUrl] = Field(["http://127.0.0.1:8080"], description="The REST address of every xApp shard.")
    xapp_grpc: list[HostAndPort] = Field(["127.0.0.1:50051"], description="Their gRPC addresses, in the same order.")
    xapp_token: SecretStr | None = Field(None, description="The xApps' admin token.")
    xapp_token_file: Path = Field(
        default_factory=lambda: default_data_dir("xapp") / "admin.token",
        description="Where to read that token if it is not set. By default, where an xApp on this machine writes it.",
    )
    ca_file: FilePath | None = Field(
        None, description="PEM certificates to trust for `https` peers. An xApp's gRPC uses TLS if its URL does."
    )
    poll_s: float = Field(1.0, gt=0, description="How often to ask the xApps for their cells and policies.")

    xapp_grace_s: float = Field(60.0, gt=0, description="How long an xApp may not answer before anyone is told.")

    a1_via: Literal["mediator", "pms-v2", "pms-r1", "xapp"] = Field(
        "mediator", description="Who takes policies: the A1 mediator, the Policy Management Service, or each xApp."
    )
    mediator_url: BaseUrl = Field(
        "http://127.0.0.1:10000", description="The A1 mediator. Policy types are created here, also with `pms-*`."
    )
    pms_url: BaseUrl = Field("http://127.0.0.1:8081", description="The Policy Management Service.")
    pms_ric_id: str | None = Field(None, description="The RIC's name in that service. Needed if it has several.")
    push_again_s: float = Field(15.0, gt=0, description="Time until a policy that an xApp lacks is pushed again.")
    auto_approve: bool = Field(False, description="Push what a search finds without asking anyone.")

    auto_search_labels: int = Field(
        10, ge=0, description="New labels and uploads that start a search by themselves; 0 for never."
    )
    auto_search_quiet_s: float = Field(60.0, ge=0, description="Time without a new label before such a search.")
    dask_address: str | None = Field(None, description="A Dask scheduler to search on, in place of local cores.")

    recording_flush_s: float = Field(5.0, gt=0, le=60, description="How often recorded reports are written.")
    max_quiet_reports_per_s: float = Field(
        200_000,
        ge=0,
        description="Shared evenly among the xApps. One that is over its share sends only a sample of its quiet time, "
        "but all of each incident and suspect spell. 0 takes every report.",
    )
    retention_days: float = Field(14.0, gt=0, description="Age at which unlabelled recordings are removed.")
    retention_gib: float = Field(
        20.0, gt=0, description="Size of them and the summaries, past which they are thinned, quiet time first."
    )
    labelled_gib: float = Field(
        8.0, gt=0, description="Size of labelled reports, on top of that, past which labels that keep more are refused."
    )
    reserve_mib: int = Field(
        256, ge=0, description="Disk space that recordings and uploads leave free, so that labels still fit."
    )
    max_upload_mib: int = Field(512, gt=0, description="The largest upload. Decompressed, it may be four times this.")
    max_rows: int = Field(10_000_000, gt=0, description="The most reports in one upload, export or search.")

    @model_validator(mode="after")
    def _each_xapp_has_both_addresses(self) -> Self:
        if len(self.xapp_urls) != len(self.xapp_grpc):
            raise ValueError("xapp_urls and xapp_grpc must list the same xApps, in the same order")
        return self
