"""Any command: its exit status, or the number that it prints, beside that number's usual."""

from collections.abc import Sequence
from pathlib import Path
from statistics import median

from kairos_core.errors import KairosError
from kairos_core.excerpts import describe_ending, excerpt
from kairos_core.expressions.values import as_number
from kairos_core.readings import Finding, Reading
from kairos_core.settings.watches.command import CommandWatch
from kairos_core.units import format_number
from kairos_exporter.watchers.watcher import Watcher

# A week of looks at the default interval.
MAX_NUMBERS_KEPT = 1008


class CommandWatcher(Watcher[CommandWatch]):
    def look(self) -> Sequence[Reading]:
        finished = self.run(self.watch.command, cwd=self.watch.path or Path.home())
        failures = 0 if finished.ok else self.memory.get("failures", 0) + 1
        self.memory["failures"] = failures
        figures = self._figures(finished.output)
        output = finished.output if finished.ok else finished.errors or finished.output
        said, ending = excerpt(output), describe_ending(finished.status, output)
        lacks_number = not figures and self.watch.uses("value", "usual", "times_usual")
        # A watch on the exit status as well has that to say, which explains the missing number.
        is_explained = not finished.ok and self.watch.uses("failed", "exit_status")
        if lacks_number and not is_explained:
            raise KairosError(f"no number was printed on the last line; it {ending}")
        summary = f"the command {finished.ending}"
        if finished.ok and figures:
            summary = f"the value is {figures['value']:,.10g}"
        elif finished.ok and self.watch.uses("output"):
            summary = f"the command printed {said or 'nothing'}"
        if finished.ok and "usual" in figures:
            times = format_number(figures["times_usual"])
            summary += f", {times}x its usual {figures['usual']:,.10g}"
        fields = {name: f"{figure:.15g}" for name, figure in figures.items()}
        fields |= {"status": str(finished.status), "consecutive": str(failures)}
        fields |= {} if finished.ok else {"error": said}
        finding = Finding(f"{self.name}: {summary}", f"The command {ending}", fields=fields)
        values: dict[str, float | str] = {
            "failed": int(not finished.ok),
            "exit_status": finished.status,
            "consecutive_failures": failures,
            **({"output": finished.output} if self.watch.uses("output") else {}),
            **figures,
        }
        return [self.reading(values=values, findings={"command": finding}, summary=summary)]

    def _figures(self, output: str) -> dict[str, float]:
        value = as_number(output.strip().rpartition("\n")[2])
        if value is None:
            return {}
        if not self.watch.uses("usual", "times_usual"):
            return {"value": value}
        now = self.around.clock.now()
        kept = self.memory.get("numbers", [])
        earlier = [(at, number) for at, number in kept if now - at <= self.watch.usual_over]
        # Spaced out once there are many, so that a short interval does not shorten the span.
        spacing = (
            self.watch.usual_over / MAX_NUMBERS_KEPT if len(earlier) >= MAX_NUMBERS_KEPT else 0
        )
        if not earlier or now - earlier[-1][0] >= spacing:
            self.memory["numbers"] = [*earlier, (now, value)][-MAX_NUMBERS_KEPT:]
        if len(earlier) < self.watch.usual_after:
            return {"value": value}
        usual = median(number for _, number in earlier)
        # Where the usual is nothing, as with an empty queue, the number is its own multiple.
        times = value / usual if usual else value or 1
        return {"value": value, "usual": usual, "times_usual": times}
