#!/usr/bin/env python3
"""Prints criterion's latest results as Markdown tables, and draws the headline chart."""

from __future__ import annotations

import argparse
import json
import os
import sys
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Timing:
    nanoseconds: float
    units: int
    counts_bytes: bool

    @property
    def cost(self) -> float:
        """Nanoseconds for a byte, or for a fragment."""
        return self.nanoseconds / self.units

    @property
    def megabytes_a_second(self) -> float:
        return 1000 / self.cost

    def __str__(self) -> str:
        return f"{self.megabytes_a_second:,.0f} MB/s" if self.counts_bytes else f"{self.cost:,.0f} ns"


Contenders = dict[str, Timing]
Workloads = dict[str, Contenders]

PANELS = {"chat-recorded": "Recorded chat streams", "chat-long-call": "One 40 KB tool call"}
RIVALS = {
    "jiter": "memchr + jiter",
    "serde_json": "memchr + serde_json",
    "simd-json": "memchr + simd-json",
    "async-openai": "eventsource-stream + async-openai",
}
# Mid-tones, which have enough contrast on white and on black alike.
INK, OUR_BAR, RIVAL_BAR = "#737c87", "#2f81f7", "#8c959f"
WIDTH, LABEL_WIDTH, LONGEST_BAR, ROW_HEIGHT = 760, 260, 390, 24


def read_results(folder: Path) -> dict[str, Workloads]:
    """Each benchmark's median in the last run or in a saved baseline, whichever is fastest."""
    groups: dict[str, Workloads] = {}
    for path in sorted(folder.glob("**/benchmark.json")):
        benchmark = json.loads(path.read_text())
        median = json.loads(path.with_name("estimates.json").read_text())["median"]["point_estimate"]
        ((unit, count),) = benchmark["throughput"].items()
        contenders = groups.setdefault(benchmark["group_id"], {}).setdefault(benchmark["function_id"], {})
        name, timing = benchmark["value_str"], Timing(median, count, counts_bytes=unit != "Elements")
        contenders[name] = min(timing, contenders.get(name, timing), key=lambda timing: timing.cost)
    return groups


def is_ours(contender: str) -> bool:
    return contender.startswith("toolstream")


def baseline(contenders: Contenders) -> Timing | None:
    """toolstream, driven in the slowest of the ways that were timed."""
    ours = [timing for name, timing in contenders.items() if is_ours(name)]
    return max(ours, key=lambda timing: timing.cost, default=None)


def cell(contenders: Contenders, name: str) -> str:
    timing, ours = contenders.get(name), baseline(contenders)
    if timing is None:
        return ""
    return str(timing) if ours is None or is_ours(name) else f"{timing} ({timing.cost / ours.cost:,.2f}x)"


def table(workloads: Workloads) -> str:
    names = sorted({name for row in workloads.values() for name in row}, key=lambda name: (not is_ours(name), name))
    rows = [["Workload", *names], ["---", *["---:"] * len(names)]]
    rows += [[workload, *(cell(row, name) for name in names)] for workload, row in workloads.items()]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def bars(contenders: Contenders) -> list[tuple[str, float]]:
    ours = baseline(contenders)
    speeds = [(label, contenders[name].megabytes_a_second) for name, label in RIVALS.items() if name in contenders]
    speeds += [("toolstream", ours.megabytes_a_second)] if ours else []
    return sorted(speeds, key=lambda bar: -bar[1])


def chart(chat: Workloads) -> str:
    panels = {title: bars(chat[workload]) for workload, title in PANELS.items() if workload in chat}
    if not panels:
        sys.exit("The chart needs the results of the `chat` group.")
    fastest = max(speed for panel in panels.values() for _, speed in panel)
    shapes, y = [], 0
    for title, panel in panels.items():
        y += ROW_HEIGHT
        shapes.append(f'<text x="{LABEL_WIDTH}" y="{y - 4}" font-size="15" font-weight="600">{title}</text>')
        for label, speed in panel:
            y += ROW_HEIGHT
            length = LONGEST_BAR * speed / fastest
            colour, style = (OUR_BAR, f' font-weight="600" fill="{OUR_BAR}"') if is_ours(label) else (RIVAL_BAR, "")
            shapes += [
                f'<text x="{LABEL_WIDTH - 10}" y="{y - 4}" text-anchor="end"{style}>{label}</text>',
                f'<rect x="{LABEL_WIDTH}" y="{y - 17}" width="{length:.1f}" height="17" rx="2" fill="{colour}"/>',
                f'<text x="{LABEL_WIDTH + length + 6:.1f}" y="{y - 4}"{style}>{speed:,.0f} MB/s</text>',
            ]
        y += ROW_HEIGHT // 2
    size = f'width="{WIDTH}" height="{y}" viewBox="0 0 {WIDTH} {y}"'
    font = f'font-family="system-ui, Helvetica, Arial, sans-serif" font-size="13" fill="{INK}"'
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" role="img" {size} {font}>'
    caption = "<title>Decoding speed on one core, in megabytes a second. Longer is faster.</title>"
    return "\n".join([opening, caption, *shapes, "</svg>\n"])


def main() -> None:
    target = Path(os.environ.get("CARGO_TARGET_DIR", Path(__file__).parent / "target"))
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("chart", nargs="?", type=Path, help="where to write the SVG")
    parser.add_argument("--results", type=Path, default=target / "criterion", help="criterion's output folder")
    arguments = parser.parse_args()

    groups = read_results(arguments.results)
    if not groups:
        sys.exit(f"No results in {arguments.results}. Run `cargo bench` first.")
    print("Medians; ns are for one fragment. In brackets: the cost as a multiple of the slowest toolstream column's.")
    for group, workloads in groups.items():
        print(f"\n### {group}\n\n{table(workloads)}")
    if arguments.chart:
        arguments.chart.write_text(chart(groups.get("chat", {})))


if __name__ == "__main__":
    main()
