"""The settings that the xApp and the rApp share, and reading any service's settings from the environment."""

import os
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import (
    AfterValidator,
    AnyHttpUrl,
    Field,
    FilePath,
    SecretStr,
    TypeAdapter,
    ValidationError,
    model_validator,
)
from pydantic_settings import BaseSettings, SettingsConfigDict, SettingsError

from jamwatch.errors import InputError

MIN_TOKEN_LENGTH = 16

Settings = TypeVar("Settings", bound=BaseSettings)
Token = Annotated[SecretStr, Field(min_length=MIN_TOKEN_LENGTH)]
LogLevel = Literal["debug", "info", "warning", "error"]


def _base_url(text: str) -> str:
    TypeAdapter(AnyHttpUrl).validate_python(text)
    return text.rstrip("/")


BaseUrl = Annotated[str, AfterValidator(_base_url)]


class SettingsGroup(BaseSettings):
    """The base of every group of a service's settings. An empty variable counts as not set.

    Every group needs this base, because pydantic takes each option from the last base class that has it.
    """

    model_config = SettingsConfigDict(env_ignore_empty=True)


class ServiceSettings(SettingsGroup):
    """Subclasses set `env_prefix`."""

    model_config = SettingsConfigDict(populate_by_name=True, hide_input_in_errors=True)

    host: str = Field("127.0.0.1", description="The address to listen on.")
    admin_token: Token | None = Field(
        None, description="The token that may change things. By default it is generated into `admin.token`."
    )
    read_token: Token | None = Field(
        None, description="The token that may only read. By default it is generated into `read.token`."
    )
    tls_cert_file: FilePath | None = Field(None, description="A PEM certificate chain. It turns TLS on.")
    tls_key_file: FilePath | None = Field(None, description="The PEM private key of that certificate.")
    log_level: LogLevel = Field("info", description="The least severe log line that is written.")

    @model_validator(mode="after")
    def _certificate_comes_with_its_key(self) -> Self:
        if (self.tls_cert_file is None) != (self.tls_key_file is None):
            raise ValueError("tls_cert_file and tls_key_file must be set together")
        return self

    @property
    def tls(self) -> tuple[Path, Path] | None:
        """The certificate and the key, if TLS is on."""
        return (self.tls_cert_file, self.tls_key_file) if self.tls_cert_file and self.tls_key_file else None

    def url(self, port: int) -> str:
        """Where a client on this machine reaches the service."""
        host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(self.host, self.host)
        return f"{'https' if self.tls else 'http'}://{f'[{host}]' if ':' in host else host}:{port}"


def default_data_dir(service: str) -> Path:
    return Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local" / "state") / "jamwatch" / service


def load_settings(model: type[Settings], given: dict[str, Any] | None = None, /, **options: Any) -> Settings:
    """Read the environment; `given` wins over it, and options that are not None over both."""
    try:
        return model(**(given or {}) | {name: value for name, value in options.items() if value is not None})
    except SettingsError as error:
        raise InputError(f"{error}: lists and maps are written as JSON") from error
    except ValidationError as error:
        prefix = model.model_config.get("env_prefix", "")
        problems = []
        for problem in error.errors():
            name = str(problem["loc"][0]) if problem["loc"] else ""
            variable = f"{prefix}{name}".upper() if name in model.model_fields else name
            problems.append(f"{variable or 'settings'}: {problem['msg']}")
        raise InputError("; ".join(problems)) from error
