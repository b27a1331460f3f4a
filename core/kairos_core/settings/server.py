"""Where the parts listen, and where they find each other."""

from typing import Annotated

from pydantic import AfterValidator

from kairos_core.addresses import Address
from kairos_core.settings.fields import FullPath, Section

Listen = Annotated[str, AfterValidator(lambda text: str(Address.parse(text)))]


class PartSettings(Section):
    """Where the exporter and the rules listen when each runs alone."""

    exporter: Listen = "127.0.0.1:24768"
    rules: Listen = "127.0.0.1:24769"


class TlsSettings(Section):
    certificate: FullPath
    key: FullPath
