"""The four things that a session uses."""

from enum import StrEnum

from kairos_core.units import format_number, format_size


class Resource(StrEnum):
    CPU = "cpu"
    MEMORY = "memory"
    DISK = "disk"
    NETWORK = "network"

    @property
    def noun(self) -> str:
        return {"cpu": "CPU", "disk": "disk writes", "network": "network use"}.get(self, "memory")

    def describe(self, level: float, over: float | None = None) -> str:
        """A level in cores, bytes or bytes a second; a rate becomes a total `over` some seconds."""
        if self is Resource.CPU:
            cores = format_number(level)
            return f"{cores} core" if cores == "1" else f"{cores} cores"
        if self is Resource.MEMORY:
            return format_size(level)
        return format_size(level * over) if over else f"{format_size(level)}/s"
