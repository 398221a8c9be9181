"""Turns the outcomes into a table and into JSON. A ratio above 1 favours the first driver."""

import statistics
from dataclasses import asdict, dataclass
from typing import Any

from .process import Outcome

MEASURES = ("first_result_cold", "first_result_warm", "steady_step", "whole_run", "processor_time")


@dataclass(frozen=True)
class Result:
    """One program on one driver: its processes by name, up to the first that failed."""

    outcomes: dict[str, Outcome]

    @property
    def failed(self) -> bool:
        return any(outcome.failure for outcome in self.outcomes.values())

    def figures(self) -> dict[str, float]:
        """Returns seconds by measure and by operation. A process that failed gives none."""
        figures = {}
        if (cold := self.outcomes.get("cold")) and not cold.failure:
            figures["first_result_cold"] = cold.findings["first_result"]
            figures["whole_run"] = cold.seconds
            figures["processor_time"] = cold.processor_seconds
        if (warm := self.outcomes.get("warm")) and not warm.failure:
            figures["first_result_warm"] = warm.findings["first_result"]
            figures["steady_step"] = warm.findings["steady_step"]
            figures |= warm.findings["operations"]
        return figures

    def cell(self, measure: str) -> str:
        seconds = self.figures().get(measure)
        if seconds is None:
            return "TIMEOUT" if any(outcome.timed_out for outcome in self.outcomes.values()) else "FAILED"
        return f"{seconds * 1e3:.2f} ms" if seconds < 1 else f"{seconds:.2f} s "


Row = dict[str, Result]  # By driver. A program without CPU code of its own has no result for that.


class Report:
    def __init__(self, drivers: list[str]) -> None:
        self.drivers = drivers
        self.rows: dict[str, Row] = {}

    def ratio(self, row: Row, measure: str, other: str) -> float | None:
        ours = row[self.drivers[0]].figures().get(measure)
        theirs = row[other].figures().get(measure) if other in row else None
        return theirs / ours if ours and theirs else None

    def add(self, program: str, row: Row) -> None:
        """Keeps a program's results and prints them."""
        self.rows[program] = row
        others = self.drivers[1:]
        print_line(f"\n{program:20}", self.drivers + [f"over {other}" for other in others])
        operations = [name for name in row[self.drivers[0]].figures() if name not in MEASURES]
        for measure in (*MEASURES, *operations):
            cells = [row[driver].cell(measure) if driver in row else "-" for driver in self.drivers]
            ratios = [self.ratio(row, measure, other) for other in others]
            print_line(f"  {measure:18}", cells + [f"{ratio:.2f}" if ratio else "-" for ratio in ratios])
        for other in others:
            by_operation = {name: ratio for name in operations if (ratio := self.ratio(row, name, other))}
            if by_operation:
                print(f"  over {other}: {summarise(by_operation, 'operations')}")
        verdicts = {driver: "see below" if result.failed else "right, 0" for driver, result in row.items()}
        print_line(f"  {'result, exit':18}", [verdicts.get(driver, "-") for driver in self.drivers])
        for driver, result in row.items():
            for name, outcome in result.outcomes.items():
                if outcome.failure:
                    print(f"    {driver}, {name}: {describe_failure(outcome)}", flush=True)

    def means(self) -> list[dict[str, Any]]:
        means = []
        for other in self.drivers[1:]:
            for measure in MEASURES:
                every = {
                    name: self.ratio(row, measure, other) for name, row in self.rows.items() if other in row
                }
                ratios = {name: ratio for name, ratio in every.items() if ratio}
                if ratios:
                    means.append(
                        {
                            "against": other,
                            "measure": measure,
                            "geometric_mean": statistics.geometric_mean(ratios.values()),
                            "ratios": ratios,
                            "left_out": [name for name in every if name not in ratios],
                        }
                    )
        return means

    def print_means(self) -> None:
        print()
        for mean in self.means():
            print(
                f"{mean['measure']}, {self.drivers[0]} against {mean['against']}: "
                + summarise(mean["ratios"], "programs")
                + (f"; failed and left out: {', '.join(mean['left_out'])}" if mean["left_out"] else "")
            )

    def as_json(self) -> dict[str, Any]:
        programs = {
            program: {
                driver: {"seconds": result.figures(), **asdict(result)} for driver, result in row.items()
            }
            for program, row in self.rows.items()
        }
        return {"programs": programs, "means": self.means()}


def summarise(ratios: dict[str, float], what: str) -> str:
    lowest = min(ratios, key=ratios.__getitem__)
    mean = statistics.geometric_mean(ratios.values())
    return f"geometric mean {mean:.2f} over {len(ratios)} {what}, lowest {ratios[lowest]:.2f} ({lowest})"


def print_line(label: str, cells: list[str]) -> None:
    print(label + "".join(f" {cell:>12}" for cell in cells), flush=True)


def describe_failure(outcome: Outcome) -> str:
    when = " after a right result" if "error" in outcome.findings else ""
    return "; ".join([f"{outcome.failure}{when}", *outcome.output.strip().splitlines()[-1:]])
