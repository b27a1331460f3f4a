"""How alerts are taken in, repeated, grouped and logged."""

from pydantic import Field, SecretStr

from kairos_core.settings.channels import SecretWebAddress, WebAddress
from kairos_core.settings.fields import Duration, Section, Size
from kairos_core.units import DAY, HOUR, MB, MINUTE


class GrafanaSignature(Section):
    secret: SecretStr = Field(min_length=1, description="The contact point's HMAC secret.")
    header: str = Field("X-Grafana-Alerting-Signature", description="Carries the signature.")
    timestamp_header: str | None = Field(None, description="Set it if the contact point has one.")
    max_age: Duration = Field(5 * MINUTE, description="An older signed timestamp is refused.")


class IntakeSettings(Section):
    default_lease: Duration = Field(
        DAY, ge=1, description="An alert sent with no `endsAt` lapses after this much silence."
    )
    lease_grace: Duration = Field(
        5 * MINUTE, description="After a start or a sleep, no lease runs out for this long."
    )
    relabel_wait: Duration = Field(
        MINUTE,
        gt=0,
        description="When Alertmanager resolves one of Kairos's own alerts, how long to wait for"
        " the same alert under changed labels.",
    )
    max_firing: int = Field(
        250_000,
        ge=1,
        description="Past this many, new alerts get a 503; critical ones at twice it.",
    )
    keep_for: Duration = Field(7 * DAY, ge=HOUR, description="How long an ended alert is stored.")
    keep_most: int = Field(250_000, ge=100, description="The most ended alerts that are stored.")
    grafana: GrafanaSignature | None = Field(None, description="Checks Grafana's signature.")


class HeartbeatSettings(Section):
    url: SecretWebAddress = Field(description="Fetched for as long as Kairos is healthy.")
    every: Duration = Field(5 * MINUTE, ge=1, description="Between two heartbeats.")


class LogSettings(Section):
    keep_for: Duration = Field(14 * DAY, ge=DAY, description="How long a day's log is kept.")
    max_size: Size = Field(
        20 * MB, ge=10_000, description="The most that one day's log holds; then older lines go."
    )


class NotificationSettings(Section):
    enabled: bool = Field(True, description="Off, this host tells no one, and does not mind.")
    cool_down: Duration = Field(
        6 * HOUR, ge=1, description="The same alert is not repeated sooner, unless it rises."
    )
    flap_wait: Duration = Field(
        10 * MINUTE, description="A critical alert that keeps coming back must last this long."
    )
    group_wait: Duration = Field(
        1, le=HOUR, description="How long an alert below critical waits for others to join it."
    )
    storm_gap: Duration = Field(
        MINUTE,
        le=HOUR,
        description="The longest gap between messages in a storm; an eighth of it for critical.",
    )
    send_timeout: Duration = Field(10, ge=1, le=60, description="For one attempt at a message.")
    retry_gap: Duration = Field(
        10,
        ge=0.1,
        le=HOUR,
        description="The longest gap between retries, for the first 10 minutes.",
    )
    give_up_after: Duration = Field(
        3 * DAY, ge=MINUTE, description="A message still undelivered by then is dropped and logged."
    )
    pages_url: WebAddress | None = Field(
        None, description="Where your phone reaches Kairos's pages; for links in messages."
    )
    heartbeat: HeartbeatSettings | None = Field(
        None, description="Lets an outside service notice that Kairos is dead."
    )
    intake: IntakeSettings = Field(default_factory=IntakeSettings, description="Alerts coming in.")
    log: LogSettings = Field(default_factory=LogSettings, description="The daily log.")
