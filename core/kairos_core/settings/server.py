"""Where the parts listen, and where they find each other."""

from typing import Annotated

from pydantic import AfterValidator, Field

from kairos_core.addresses import Address
from kairos_core.settings.fields import FullPath, Section

Listen = Annotated[str, AfterValidator(lambda text: str(Address.parse(text)))]


class PartSettings(Section):
    """Where the exporter and the rules listen when each runs alone."""

    exporter: Listen = Field("127.0.0.1:24768", description="For `kairos exporter` alone.")
    rules: Listen = Field("127.0.0.1:24769", description="For `kairos rules` alone.")


class TlsSettings(Section):
    certificate: FullPath = Field(
        description="A PEM file, with its chain; `listen` then serves HTTPS."
    )
    key: FullPath = Field(description="Its PEM key, with no passphrase.")
