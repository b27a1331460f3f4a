"""Where messages for the human go."""

import re
import sys
from typing import Annotated, Any, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, Field, SecretStr, model_validator

from kairos_core.alerts import Severity
from kairos_core.settings.fields import AnyCase, OneOrMany, Section, at_most

KINDS = ("desktop", "imessage", "webhook", "url")
MAX_CHANNELS = 50


# No error here repeats the value, which may hold a secret.
def _web_address(text: str) -> str:
    try:
        parts = urlsplit(text.strip())
        sound = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        sound = False
    if not sound or not text.strip().isprintable():
        raise ValueError("not a web address; write it like https://example.org/path")
    return text.strip()


def _apprise_url(secret: SecretStr) -> SecretStr:
    url = secret.get_secret_value().strip()
    if not re.match(r"[a-zA-Z0-9]{2,32}://", url) or not url.isprintable():
        raise ValueError("not an Apprise URL; write it like ntfys://example.org/my-topic")
    return SecretStr(url)


def imessage_recipient(text: str) -> str:
    if re.fullmatch(r"[^\s@-][^\s@]{0,99}@[^\s@]{1,200}", text.strip()):
        return text.strip()
    if re.fullmatch(r"\+?\d{3,20}", number := re.sub(r"[\s().-]", "", text)):
        return number
    raise ValueError("not a phone number or an email address; write it like +15555550100")


WebAddress = Annotated[str, AfterValidator(_web_address)]
SecretWebAddress = Annotated[
    SecretStr, AfterValidator(lambda secret: SecretStr(_web_address(secret.get_secret_value())))
]
Severities = Annotated[tuple[Annotated[Severity, AnyCase], ...], OneOrMany]


class Channel(Section):
    desktop: bool = Field(False, description="This machine's notifications.")
    imessage: Annotated[str, AfterValidator(imessage_recipient)] | None = Field(
        None, description="A phone number or an Apple ID; needs macOS."
    )
    webhook: SecretWebAddress | None = Field(None, description="Gets each message as JSON.")
    url: Annotated[SecretStr, AfterValidator(_apprise_url)] | None = Field(
        None, description="Any Apprise URL: Telegram, Discord, Slack, ntfy, email and the rest."
    )
    severities: Severities = Field(
        (Severity.CRITICAL, Severity.HIGH, Severity.MEDIUM), description="What it takes."
    )
    per_minute: int | None = Field(
        None, ge=2, le=10_000, description="The most messages in a minute; else its kind's limit."
    )

    @model_validator(mode="before")
    @classmethod
    def _names_its_kind(cls, given: Any) -> Any:
        if isinstance(given, str):
            raise ValueError('name its kind, like {url: "ntfys://..."} or {webhook: "https://..."}')
        return given

    @model_validator(mode="after")
    def _is_of_one_kind(self) -> Self:
        if sum(bool(getattr(self, kind)) for kind in KINDS) != 1:
            raise ValueError("give exactly one of `desktop: true`, `imessage`, `webhook` and `url`")
        return self

    @property
    def kind(self) -> str:
        return next(kind for kind in KINDS if getattr(self, kind))

    @property
    def service(self) -> str:
        """What it is, with no secret: desktop, imessage, webhook, or a URL's scheme."""
        return self.url.get_secret_value().partition(":")[0].lower() if self.url else self.kind

    @property
    def warning(self) -> str | None:
        """Only a warning, since the file may be meant for another machine."""
        if self.imessage and sys.platform != "darwin":
            return "iMessage needs macOS, so nothing will be delivered from this machine"
        return None

    def revealed(self) -> dict[str, Any]:
        """As it would be written in the file, secrets and all."""
        return {k: v.get_secret_value() if isinstance(v, SecretStr) else v for k, v in self}


def _name_the_desktop(channels: Any) -> Any:
    """`desktop:` alone, or with only its severities, is the desktop."""
    if not isinstance(channels, dict) or "desktop" not in channels:
        return channels
    is_on = str(channels["desktop"]).lower() in ("true", "yes", "on")
    given = {} if is_on or channels["desktop"] is None else channels["desktop"]
    if isinstance(given, dict) and not any(str(key).lower() in KINDS for key in given):
        return channels | {"desktop": given | {"desktop": True}}
    return channels


Channels = Annotated[
    dict[Annotated[str, Field(min_length=1, max_length=60)], Channel],
    at_most(MAX_CHANNELS),
    BeforeValidator(_name_the_desktop),
]


def channels_in_force(channels: Channels) -> Channels:
    return channels or {"desktop": Channel.model_construct(desktop=True)}
