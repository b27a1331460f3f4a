"""How one attempt at a step turns out."""

from dataclasses import dataclass

from kairos_core.subprocesses import Finished


@dataclass(frozen=True)
class Result:
    output: str = ""
    # Why it failed, if it did. This reaches notifications, so it quotes no command or output.
    failure: str = ""
    errors: str = ""
    exit_status: int | None = None
    cost: float | None = None
    truncated: bool = False

    @classmethod
    def of(cls, finished: Finished, subject: str) -> "Result":
        return cls(
            # As $(...) does, so that a printed path can be used as a path.
            output=finished.output.rstrip("\n"),
            failure="" if finished.ok else f"{subject} {finished.ending}",
            errors=finished.errors.rstrip("\n"),
            exit_status=finished.status,
            truncated=finished.truncated,
        )


@dataclass(frozen=True)
class Pause:
    """The attempt goes on after a while, and needs no thread until then."""

    seconds: float
    # What `Attempt.waited` will be then.
    waited: float
    reason: str
