"""How this host reports to a team."""

from typing import Annotated

from pydantic import AfterValidator, Field, SecretStr

from kairos_core.settings.fields import Duration, FullPath, OneOrMany, Section
from kairos_core.units import MINUTE

ALERTS_PATH = "/api/v2/alerts"


def _base_url(url: str) -> str:
    scheme, _, rest = url.strip().partition("://")
    if scheme.lower() not in ("http", "https") or not rest or not rest.isprintable():
        raise ValueError("expected a URL like https://alerts.example.org:9093")
    if "@" in rest:
        raise ValueError("a URL is shown and logged, so it takes no password; use `fleet.token`")
    return f"{scheme.lower()}://{rest}".rstrip("/").removesuffix(ALERTS_PATH)


class FleetSettings(Section):
    forward_to: Annotated[tuple[Annotated[str, AfterValidator(_base_url)], ...], OneOrMany] = Field(
        (), description="Each Alertmanager, or the central responder, that gets this host's alerts."
    )
    token: SecretStr | None = Field(None, description="The bearer token that they take.")
    user: str | None = Field(
        None, description="For Alertmanager's basic authentication, with `token` as the password."
    )
    trust: FullPath | None = Field(
        None, description="The PEM certificate that they are checked against; else the public ones."
    )
    repeat: Duration = Field(
        MINUTE, ge=1, description="How often an alert is sent again. Its lease is four times this."
    )
