#!/usr/bin/env python3
"""Draws the benchmark's figures as an SVG: how many times as fast as its peer Kleene is."""

import argparse
import json
import math
from html import escape
from pathlib import Path
from typing import Any

WIDTH = 860
BARS_LEFT = 210
BARS_RIGHT = 590
ROW = 20
STYLE = """
  text { font: 12px system-ui, sans-serif; fill: #1f2328 }
  .title { font-size: 14px; font-weight: 600 }
  .note { fill: #59636e }
  line { stroke: #d1d9e0 }
  .bar { fill: #0969da }
  .slower { fill: #bc4c00 }
"""

Figure = dict[str, Any]


def read_figures(path: Path) -> list[Figure]:
    """The last automatic figure for each work and graph that has a peer, gathered by work."""
    works: dict[str, dict[str, Figure]] = {}
    for line in path.read_text().splitlines():
        figure = json.loads(line)
        if figure.get("peer_ms") and not figure["forced"]:
            works.setdefault(figure["work"], {})[figure["graph"]] = figure
    return [figure for graphs in works.values() for figure in graphs.values()]


def speedup(figure: Figure) -> float:
    return float(figure["peer_ms"] / figure["ms"])


def duration(ms: float) -> str:
    return f"{ms / 1000:.3g} s" if ms >= 999.5 else f"{ms:.3g} ms"


def text(x: float, y: float, words: str, kind: str = "", anchor: str = "start") -> str:
    return f'<text x="{x:.0f}" y="{y}" class="{kind}" text-anchor="{anchor}">{escape(words)}</text>'


def draw_panel(title: str, figures: list[Figure], top: int) -> tuple[list[str], int]:
    """Bars on a logarithmic axis, which start where Kleene and its peer are level."""
    low = min(0, math.floor(math.log10(min(map(speedup, figures)))))
    high = max(1, math.ceil(math.log10(max(map(speedup, figures)))))

    def x_of(ratio: float) -> float:
        return BARS_LEFT + (BARS_RIGHT - BARS_LEFT) * (math.log10(ratio) - low) / (high - low)

    bottom = top + 34 + ROW * len(figures)
    parts = [text(12, top + 20, title, "title")]
    for power in range(low, high + 1):
        x = x_of(10.0**power)
        parts.append(f'<line x1="{x:.0f}" x2="{x:.0f}" y1="{top + 30}" y2="{bottom}"/>')
        parts.append(text(x, bottom + 14, f"{10.0**power:g}x", "note", "middle"))
    for place, figure in enumerate(figures):
        y = top + 46 + ROW * place
        ratio = speedup(figure)
        left, right = sorted([x_of(1), x_of(ratio)])
        if place == 0 or figure["work"] != figures[place - 1]["work"]:
            parts.append(text(12, y, figure["work"]))
        times = f"{duration(figure['ms'])}; {figure['peer']} {duration(figure['peer_ms'])}"
        parts += [
            text(BARS_LEFT - 8, y, figure["graph"], "note", "end"),
            f'<rect x="{left:.0f}" y="{y - 11}" width="{right - left:.1f}" height="14" '
            f'class="{"bar" if ratio >= 1 else "slower"}"/>',
            text(right + 5, y, f"{ratio:.0f}x" if ratio >= 10 else f"{ratio:.1f}x"),
            text(BARS_RIGHT + 55, y, times, "note"),
        ]
    return parts, bottom + 26


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path)
    parser.add_argument(
        "--panel", nargs=2, action="append", required=True, metavar=("TITLE", "FIGURES.jsonl")
    )
    arguments = parser.parse_args()

    parts: list[str] = []
    height = 0
    for title, path in arguments.panel:
        figures = read_figures(Path(path))
        if not figures:
            parser.error(f"{path} holds no figure with a peer")
        panel, height = draw_panel(title, figures, height)
        parts += panel
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {height}">',
        f"<style>{STYLE}</style>",
        '<rect width="100%" height="100%" fill="#fff"/>',
        *parts,
        "</svg>\n",
    ]
    arguments.output.write_text("\n".join(lines))


if __name__ == "__main__":
    main()
