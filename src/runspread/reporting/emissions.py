"""Hours × power × carbon intensity, with the source of each. What is not known is not guessed."""

import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from ..errors import InputError
from ..store.study import RunRecord

_MEASURED = "energy measured by the hardware"
_LIMIT = "the GPU's power limit, which bounds the GPU and leaves out its host"


@dataclass(frozen=True)
class Overrides:
    hours: float | None = None
    watts: float | None = None
    carbon_intensity: float | None = None

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if value is not None and not (isinstance(value, int | float) and 0 <= value < math.inf):
                raise InputError(f"--{name.replace('_', '-')} must be a number from 0 up, not {value}.")
        if self.carbon_intensity is not None and self.carbon_intensity > 2:
            raise InputError(
                f"--carbon-intensity is in kg per kWh, and no grid emits {self.carbon_intensity:g}. If "
                f"those are grams, give --carbon-intensity {self.carbon_intensity / 1000:g}."
            )


@dataclass(frozen=True)
class Quantity:
    name: str
    value: float | None
    unit: str
    source: str

    def __str__(self) -> str:
        if self.value is None:
            return "unknown"
        digits = max(0, 2 - math.floor(math.log10(self.value))) if self.value else 0
        return f"{self.value:,.{digits}f} {self.unit}"


def _positive(value: Any) -> float | None:
    try:
        return float(value) if 0 < float(value) < math.inf else None
    except (TypeError, ValueError):  # nvidia-smi writes [N/A]
        return None


def _power(run: RunRecord) -> tuple[float, str] | None:
    if (joules := _positive(run.done.get("energy_joules"))) and run.done.get("seconds"):
        return joules / run.done["seconds"], _MEASURED
    limit = _positive(run.gpu.get("power_limit_watts"))
    return (limit, _LIMIT) if limit else None


def emissions(runs: Iterable[RunRecord], given: Overrides) -> list[Quantity]:
    """Time, power, energy, carbon intensity and emissions, in that order. Where only some runs have a power,
    the total is unknown, and those runs' energy and emissions follow."""
    total = joules = 0.0
    covered: Counter[str] = Counter()
    powers = [(run.seconds, _power(run)) for run in runs]
    for seconds, power in powers:
        total += seconds
        if power:
            joules += seconds * power[0]
            covered[power[1]] += seconds  # type: ignore[assignment]
    sources = "; ".join(
        f"{source} ({seconds / total:.0%} of the time)" for source, seconds in covered.items() if total
    )
    complete = total > 0 and all(power for _, power in powers)

    hours, hours_source = given.hours, "given with --hours"
    if hours is None:
        hours = total / 3600 if powers else None
        hours_source = (
            f"the records of {len(powers):,} runs, with their earlier attempts" if powers else "give --hours"
        )
    watts, watts_source = given.watts, "given with --watts"
    if watts is None:
        watts = joules / total if complete else None
        watts_source = (
            sources if complete else f"not recorded for {'some' if covered else 'the'} runs; give --watts"
        )
    intensity = given.carbon_intensity
    energy = None if hours is None or watts is None else hours * watts / 1000

    def emitted(kilowatt_hours: float | None) -> float | None:
        return None if kilowatt_hours is None or intensity is None else kilowatt_hours * intensity

    intensity_source = "give --carbon-intensity" if intensity is None else "given with --carbon-intensity"
    found = [
        Quantity("Time", hours, "hours", hours_source),
        Quantity("Mean power", watts, "W", watts_source),
        Quantity("Energy", energy, "kWh", "time × power"),
        Quantity("Carbon intensity", intensity, "kg CO2e/kWh", intensity_source),
        Quantity("Emissions", emitted(energy), "kg CO2e", "energy × carbon intensity"),
    ]
    if watts is None and joules:
        found += [
            Quantity("Energy of the runs with a known power", joules / 3.6e6, "kWh", sources),
            Quantity(
                "Emissions of those runs", emitted(joules / 3.6e6), "kg CO2e", "energy × carbon intensity"
            ),
        ]
    return found
