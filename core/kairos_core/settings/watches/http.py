"""`type: http`"""

from typing import Annotated, ClassVar, Literal

from pydantic import BeforeValidator, Field, SecretStr

from kairos_core.alerts import Severity
from kairos_core.expressions.tree import Kind
from kairos_core.settings.channels import WebAddress
from kairos_core.settings.fields import Duration, FullPath
from kairos_core.settings.watches.base import Variable, Watch

_Statuses = Annotated[
    tuple[Annotated[int, Field(ge=100, le=599)], ...],
    BeforeValidator(lambda value: [value] if isinstance(value, int | str) else value),
]


class HttpWatch(Watch):
    VARIABLES: ClassVar = {
        "down": Variable(Kind.FLAG, "service_down", "1 after repeated failed requests.", True),
        "consecutive_failures": Variable(Kind.NUMBER, "service_down", "Failures in a row.", True),
        "status": Variable(Kind.NUMBER, "service_down", "The HTTP status; 0 with no answer."),
        "response_time": Variable(Kind.DURATION, "service_slow", "How long the answer took."),
        "certificate_expires_in": Variable(
            Kind.DURATION, "certificate_expiring", "Time left on the certificate."
        ),
    }
    SEVERITIES: ClassVar = {
        "service_down": Severity.CRITICAL,
        "service_slow": Severity.MEDIUM,
        "certificate_expiring": Severity.HIGH,
    }
    DEFAULT_ALERT_ON: ClassVar = ("down", "certificate_expires_in < 7d")

    type: Literal["http"]
    url: WebAddress = Field(description="What is fetched, with GET.")
    timeout: Duration = Field(10, ge=0.1, le=600, description="For each request.")
    status: _Statuses = Field((), description="The good statuses; else any below 400.")
    contains: str | None = Field(None, description="Text that the answer's first MB must hold.")
    headers: dict[str, SecretStr] = Field(default_factory=dict, description="Sent with it.")
    ca_file: FullPath | None = Field(None, description="Certificates to trust, in PEM.")
