"""Where the stand-in platform listens, and which RIC it acts as."""

from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field

Port = Annotated[int, Field(ge=0, le=65535)]


class PlatformSettings(BaseModel):
    model_config = ConfigDict(extra="forbid")

    host: str = Field("127.0.0.1", description="The address to listen on. On loopback, only loopback is dialled.")
    advertised_host: str = Field("127.0.0.1", description="The name by which xApps reach the platform.")
    profile: Literal["osc", "srsran"] = Field("osc", description="OSC's Kubernetes RIC, or srsRAN's compose RIC.")
    cluster_names: bool = Field(
        False, description="Name the parts in routes as Kubernetes does, and require the same of xApps."
    )
    hosts: dict[str, str] = Field({}, description="Addresses to dial in place of names: name[:port] to host[:port].")
    dial_fixed_ports: bool = Field(
        True, description="Dial an xApp's fixed RMR ports (4561; for srsRAN 4560 to 4562) where no entry maps them."
    )
    time_scale: float = Field(1.0, gt=0, description="Multiplies the real parts' retry and refresh intervals.")
    max_indication_bytes: int = Field(8192, ge=1000, description="The E2 termination drops larger indications.")
    e2mgr_port: Port = Field(3800, description="The E2 manager's REST port.")
    submgr_port: Port = Field(8088, description="The subscription manager's REST port.")
    submgr_status_port: Port | None = Field(None, description="A port of their own for its status pages.")
    appmgr_port: Port = Field(8082, description="The application manager's REST port.")
    a1_port: Port = Field(10000, description="The A1 mediator's REST port.")
    pms_port: Port = Field(8081, description="The Policy Management Service's REST port.")
    alarms_port: Port = Field(8083, description="The alarm manager's REST port.")
    e2term_rmr_port: Port = Field(38000, description="The E2 termination's RMR port.")
    a1_rmr_port: Port = Field(4562, description="The A1 mediator's RMR port.")
    rtmgr_rmr_port: Port = Field(0, description="The routing manager's RMR port; 0 takes a free one.")
    submgr_rmr_port: Port = Field(0, description="The subscription manager's RMR port; 0 takes a free one.")
    alarms_rmr_port: Port = Field(0, description="The alarm manager's RMR port; 0 takes a free one.")

    @classmethod
    def on_free_ports(cls, **overrides: Any) -> Self:
        """For a platform that is embedded, perhaps beside others: no fixed port is used, and the waits are short."""
        ports: dict[str, Any] = {name: 0 for name in cls.model_fields if name.endswith("_port")}
        del ports["submgr_status_port"]
        return cls(**{**ports, "dial_fixed_ports": False, "time_scale": 0.05, **overrides})
