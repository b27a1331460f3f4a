"""What happens when a step fails."""

from typing import Annotated, Literal

from pydantic import Field

from kairos_core.settings.fields import AnyCase, Duration, Section

Remedy = Literal["retry", "notify", "halt", "continue"]


class ErrorPolicy(Section):
    on_failure: Annotated[Literal["retry", "halt", "continue"], AnyCase] | None = None
    max_retries: int = Field(2, ge=0, le=1000)
    retry_delay: Duration = 30
    on_exhausted: Annotated[Literal["notify", "halt", "continue"], AnyCase] | None = None

    def overridden_by(self, other: "ErrorPolicy") -> "ErrorPolicy":
        return self.model_copy(update=other.model_dump(exclude_unset=True))

    def remedy(self, failures: int, *, attended: bool) -> Remedy:
        """A run that nobody watches tells of its failure, unless its policy says otherwise."""
        if self.on_failure == "continue":
            return "continue"
        if self.on_failure == "halt":
            return "notify" if self.on_exhausted == "notify" else "halt"
        retries = self.on_failure == "retry" or "max_retries" in self.model_fields_set
        if retries and failures <= self.max_retries:
            return "retry"
        return self.on_exhausted or ("halt" if attended else "notify")
