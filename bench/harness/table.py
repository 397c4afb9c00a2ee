"""The results, as Markdown."""

import math
import os
import re
import sys
from collections.abc import AsyncIterator, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from .answers import Timed


@dataclass(frozen=True)
class Row:
    measure: str
    measured: str
    target: str = ""
    result: str = ""

    def markdown(self, scenario: str) -> str:
        cells = (scenario, self.measure, self.target, self.measured, self.result)
        return "| " + " | ".join(" ".join(cell.replace("|", "/").split()) for cell in cells) + " |"


Rows = AsyncIterator[Row]


def heading(version: str) -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    processor = f"{len(os.sched_getaffinity(0))} cores of {model[1] if model else os.uname().machine}"
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    machine = f"{processor}, {memory:.0f} GiB, Linux {os.uname().release}, load {os.getloadavg()[0]:.1f} at the start"
    return f"{version} on {machine}.\n\n| Scenario | Measure | Target | Measured | Result |\n|---|---|---|---|---|"


def at_most(measure: str, value: float, target: float, unit: str, note: str = "") -> Row:
    return Row(measure, figure(value, unit, note), f"≤ {figure(target, unit)}", "met" if value <= target else "MISS")


def at_least(measure: str, value: float, target: float, unit: str, note: str = "") -> Row:
    return Row(measure, figure(value, unit, note), f"≥ {figure(target, unit)}", "met" if value >= target else "MISS")


def all_right(measure: str, mistakes: Sequence[str | None]) -> Row:
    """Takes, for each thing checked, what was wrong with it or None."""
    wrong = [mistake for mistake in mistakes if mistake]
    measured = "; ".join([f"{len(mistakes) - len(wrong):,} of {len(mistakes):,}", *sorted(set(wrong))[:3]])
    return Row(measure, measured, "all", "WRONG" if wrong or not mistakes else "met")


def latencies(measure: str, timings: Sequence[Timed], median: float, p95: float | None = None) -> Iterator[Row]:
    seconds = [each.seconds for each in timings]
    slowest = f"slowest {figure(max(each.elapsed for each in timings), 's')}"
    yield at_most(f"{measure}, median", percentile(seconds, 50), median, "s", slowest)
    if p95:
        yield at_most(f"{measure}, p95", percentile(seconds, 95), p95, "s")
    yield all_right("Right answers", [each.mistake for each in timings])


def figure(value: float, unit: str, note: str = "") -> str:
    number = f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
    return ("no right answer" if math.isinf(value) else f"{number} {unit}") + (f" ({note})" if note else "")


def percentile(values: Iterable[float], rank: int) -> float:
    ordered = sorted(values)
    return ordered[math.ceil(len(ordered) * rank / 100) - 1]


def progress(text: str) -> None:
    print(text, file=sys.stderr, flush=True)
