#!/usr/bin/env python3
"""Draws the benchmark's kernels as an SVG chart, with one row for each driver that Weft was compared with.

    scripts/chart.py CPU=cpu.json GPU=gpu.json >docs/speed.svg

The files come from `bench --json`. A dot is a kernel, placed by how many times as fast the run's first driver
was; the upright bar is the geometric mean. Kernels that failed on either driver are left out, and counted.
"""

import argparse
import json
import math
import statistics
from collections import Counter
from dataclasses import dataclass
from html import escape
from pathlib import Path

WIDTH, LEFT, RIGHT, TOP, ROW_HEIGHT, RADIUS = 860, 230, 90, 44, 96, 3.5
INK, FAINT, GRID, FASTER, SLOWER = "#1f2328", "#59636e", "#d8dee4", "#0969da", "#bc4c00"


@dataclass(frozen=True)
class Comparison:
    title: str
    ratios: dict[str, float]
    left_out: int


def read_comparisons(argument: str) -> list[Comparison]:
    label, _, path = argument.partition("=")
    run = json.loads(Path(path).read_text())
    rows = {
        row["name"]: [each["value"] for each in row["drivers"]]
        for row in run["rows"]
        if row["section"] == "kernels"
    }
    comparisons = []
    for other, driver in enumerate(run["drivers"][1:], 1):
        ratios = {name: times[other] / times[0] for name, times in rows.items() if times[0] and times[other]}
        if ratios:
            comparisons.append(
                Comparison(f"{label}, against {driver['name']}", ratios, len(rows) - len(ratios))
            )
    if not comparisons:
        raise ValueError(f"{path} has no kernel that ran on two drivers")
    return comparisons


def text(x: float, y: float, content: str, attributes: str = f'fill="{FAINT}"') -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" {attributes}>{escape(content)}</text>'


def upright(x: float, top: float, bottom: float, colour: str, width: int = 1) -> str:
    return f'<path d="M{x:.1f} {top}V{bottom}" stroke="{colour}" stroke-width="{width}"/>'


class Chart:
    def __init__(self, comparisons: list[Comparison]) -> None:
        powers = [math.log2(ratio) for each in comparisons for ratio in each.ratios.values()]
        self.comparisons = comparisons
        self.low, self.high = min(-1, math.floor(min(powers))), max(1, math.ceil(max(powers)))
        self.bottom = TOP + ROW_HEIGHT * len(comparisons)

    def place(self, ratio: float) -> float:
        return LEFT + (math.log2(ratio) - self.low) / (self.high - self.low) * (WIDTH - LEFT - RIGHT)

    def axis(self) -> list[str]:
        parts = [
            text(16, 26, "How many times as fast Weft is. A dot is a kernel, the bar their geometric mean.")
        ]
        for power in range(self.low, self.high + 1):
            x, label = self.place(2**power), f"{2**power}×" if power >= 0 else f"1/{2**-power}"
            parts.append(upright(x, TOP, self.bottom, GRID if power else FAINT))
            parts.append(text(x, self.bottom + 18, label, f'fill="{FAINT}" text-anchor="middle"'))
        return parts

    def dots(self, comparison: Comparison, middle: float) -> list[str]:
        """Draws a row's dots. Those that would cover each other are stacked above and below its middle."""
        columns = {name: round(self.place(ratio) / (2 * RADIUS)) for name, ratio in comparison.ratios.items()}
        step = min(2 * RADIUS, (ROW_HEIGHT - 20) / max(Counter(columns.values()).values()))
        stacked: Counter[int] = Counter()
        parts = []
        for name, ratio in comparison.ratios.items():
            stacked[columns[name]] += 1
            height = stacked[columns[name]]
            y = middle + step * (height // 2) * (-1) ** height
            parts.append(
                f'<circle cx="{self.place(ratio):.1f}" cy="{y:.1f}" r="{RADIUS}" fill-opacity="0.7" '
                f'fill="{FASTER if ratio >= 1 else SLOWER}">'
                f"<title>{escape(name)}: {ratio:.2f}</title></circle>"
            )
        return parts

    def row(self, comparison: Comparison, middle: float) -> list[str]:
        mean = statistics.geometric_mean(comparison.ratios.values())
        note = f"{len(comparison.ratios)} kernels" + (
            f"; {comparison.left_out} failed" * bool(comparison.left_out)
        )
        return [
            text(16, middle - 2, comparison.title, f'fill="{INK}" font-weight="bold"'),
            text(16, middle + 16, note),
            *self.dots(comparison, middle),
            upright(self.place(mean), middle - 36, middle + 36, INK, 2),
            text(WIDTH - 16, middle + 6, f"{mean:.2f}×", f'fill="{INK}" font-size="20" text-anchor="end"'),
        ]

    def svg(self) -> str:
        size = f'width="{WIDTH}" height="{self.bottom + 32}"'
        parts = [f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="13">']
        parts += [f'<rect {size} fill="white"/>', *self.axis()]
        for index, comparison in enumerate(self.comparisons):
            parts += self.row(comparison, TOP + ROW_HEIGHT * (index + 0.5))
        return "\n".join([*parts, "</svg>"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("runs", nargs="+", metavar="LABEL=FILE")
    arguments = parser.parse_args().runs
    try:
        comparisons = [each for argument in arguments for each in read_comparisons(argument)]
    except (OSError, ValueError) as error:
        parser.error(str(error))
    print(Chart(comparisons).svg())


if __name__ == "__main__":
    main()
