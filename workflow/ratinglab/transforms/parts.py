"""The parts of a rule that is learned one part after another, and the settings that each part turns."""

from dataclasses import dataclass, field, replace

from ratinglab.components import Settings
from ratinglab.data.target import Target


@dataclass(frozen=True)
class Situation:
    """What decides which parts of a rule can matter."""

    target: Target = field(default_factory=Target)
    is_forecast: bool = False
    trend_half_life: float | None = None  # the trending list's best, on the same validation rows


@dataclass(frozen=True)
class Dial:
    """One number of a rule, and the values that it may take."""

    key: str
    ladder: tuple[float, ...]  # ascending
    probes: tuple[float, ...] = ()  # tried while it is at rest. With none, it moves only once its part is on
    rest: float | None = 0.0  # where it does nothing
    entry: str | None = None  # for a setting that is a mapping
    needs: Settings = field(default_factory=dict)  # other settings, which are given these values if they are 0 or None

    def value(self, settings: Settings) -> float | None:
        if self.entry is None:
            return settings.get(self.key, self.rest)
        return settings.get(self.key, {}).get(self.entry, self.rest)

    def turned(self, settings: Settings, value: float) -> Settings:
        needed = {key: one for key, one in self.needs.items() if not settings.get(key)}
        own = value if self.entry is None else settings.get(self.key, {}) | {self.entry: value}
        return settings | needed | {self.key: own}

    def neighbours(self, value: float) -> list[float]:
        return [one for one in self.ladder if one < value][-1:] + [one for one in self.ladder if one > value][:1]


@dataclass(frozen=True)
class RulePart:
    name: str
    dials: tuple[Dial, ...]
    off: Settings = field(default_factory=dict)  # what takes it away; empty if it always stays

    def is_on(self, settings: Settings) -> bool:
        return not self.off or any(settings.get(key, value) != value for key, value in self.off.items())

    def keys(self) -> set[str]:
        return {*self.off, *(dial.key for dial in self.dials)}

    def but_for(self, fixed: Settings) -> "RulePart":
        """Without the settings that the user fixed."""

        def free(settings: Settings) -> Settings:
            return {key: value for key, value in settings.items() if key not in fixed}

        dials = tuple(replace(dial, needs=free(dial.needs)) for dial in self.dials if dial.key not in fixed)
        return RulePart(self.name, dials, free(self.off))
