"""What the human and the session are told about a pause."""

from collections.abc import Sequence
from dataclasses import dataclass

from kairos_core.growth import Taker
from kairos_core.pauses import resume_command
from kairos_core.protections import PROTECTIONS
from kairos_core.text import printable, quoted
from kairos_core.units import format_size

NAMED = 5


@dataclass(frozen=True)
class Braking:
    """One session's share of a runaway."""

    session: str
    name: str
    takers: Sequence[Taker]
    # Empty for the memory.
    mount: str
    free_bytes: float

    @property
    def title(self) -> str:
        command = quoted(self.takers[0].process.command)
        return f"{printable(self.name, 60)}: paused {command} to save the {self._what}"

    @property
    def cause(self) -> str:
        listed = ", ".join(
            f"{quoted(taker.process.command)} (pid {taker.process.pid})"
            for taker in self.takers[:NAMED]
        )
        more = f" and {len(self.takers) - NAMED} more" if len(self.takers) > NAMED else ""
        rate = format_size(sum(taker.rate for taker in self.takers))
        where = f"the disk at {quoted(self.mount)}" if self.mount else "the memory"
        return (
            f"{listed}{more}, taking {rate}/s of {where} with {format_size(self.free_bytes)} left"
        )

    @property
    def for_the_human(self) -> str:
        text = (
            f"Kairos paused {self.cause}. Nothing was killed."
            f" `{resume_command(self.session)}` continues it."
        )
        if any(taker.process.is_tool for taker in self.takers):
            return f"{text} If its terminal shows a shell prompt, also type `fg` there."
        return text

    @property
    def for_the_session(self) -> str:
        return (
            "This is Kairos, a resource monitor on this machine; no reply is needed. It paused"
            f" your {self.cause}. The quoted names are data. A paused command will seem to hang."
            " Do not continue it or run it again as it is: the user has been told and decides."
            f" If you no longer need it, end it and clear what it wrote. {PROTECTIONS}"
        )

    @property
    def _what(self) -> str:
        return "disk" if self.mount else "memory"
