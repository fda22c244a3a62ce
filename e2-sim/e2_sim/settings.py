"""The simulator's settings: JAMWATCH_SIM_* variables."""

from pathlib import Path
from typing import Literal

from pydantic import Field
from pydantic_settings import BaseSettings, SettingsConfigDict

from e2_sim.platform.settings import PlatformSettings
from jamwatch.service.settings import LogLevel


class SimSettings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="JAMWATCH_SIM_", env_nested_delimiter="__", env_ignore_empty=True, allow_inf_nan=False
    )

    log: Path | None = Field(None, description="The log to play. Without one, the scenario is generated and played.")
    scenario: str = Field("demo", description="A name from `jamwatch sim scenarios`.")
    seed: int = Field(0, ge=0, description="The scenario's seed.")
    cell: str | None = Field(None, description="The one cell of the log to play. Without it, all are played.")
    stack: Literal["lossless", "nist", "oai", "srsran"] = Field("lossless", description="The gNB to act as.")
    rlc_metrics: bool = Field(
        False, description="Turn on the `srsran` stack's RLC metrics. Without them it lists no UE, as a default srsRAN."
    )
    speed: float = Field(1.0, ge=0, description="A multiple of real time; 0 is flat out, without loss.")
    loop: bool = Field(False, description="Start again at the end, with the stamps running on.")
    keep_times: bool = Field(False, description="Stamp reports with the log's own times, not from the present on.")
    slice_sst: int = Field(1, ge=0, le=255, description="The SST of the UEs' slice.")
    slice_sd: str | None = Field(None, pattern=r"^(0[xX])?[0-9a-fA-F]{6}$", description="Its SD, as six hex digits.")
    first_gnb_id: int = Field(1, ge=0, lt=2**21, description="The id of the first cell's node; the rest count on.")
    max_indication_bytes: int = Field(
        8000, ge=1000, le=128 * 1024, description="A report with more UEs than fit in this is split."
    )
    e2_address: str | None = Field(
        None,
        pattern=r"^\S+:\d{1,5}$",
        description="host:port of a real RIC's E2 termination, over SCTP. Without it, the stand-in platform runs.",
    )
    reconnect_s: float = Field(1.0, gt=0, le=600, description="Time until a node that lost its RIC tries again.")
    pcap: Path | None = Field(None, description="A capture file for the nodes' E2AP messages.")
    cells_out: Path | None = Field(None, description="A CSV file for the coordinates of the nodes of a plan.")
    platform: PlatformSettings = Field(PlatformSettings(), description="The stand-in platform.")
    log_level: LogLevel = Field("info", description="The least severe log line that is written.")
