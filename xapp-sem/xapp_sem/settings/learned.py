"""Where learned models come from, and how much delay they may cause."""

from pydantic import Field, FilePath

from jamwatch.service.settings import BaseUrl, SettingsGroup


class LearnedSettings(SettingsGroup):
    rapp_url: BaseUrl | None = Field(
        "http://127.0.0.1:8090", description="The rApp, the only place that learned models are fetched from, or `none`."
    )
    rapp_ca_file: FilePath | None = Field(None, description="PEM certificates to trust if that URL is `https`.")
    model_max_delay_s: float = Field(
        0.5, gt=0, le=60, description="How long a report may wait before SEM takes over from a learned model."
    )
    model_rest_s: float = Field(
        30.0, gt=0, le=3600, description="Time until a model that was overloaded, or failed to run, is tried again."
    )
