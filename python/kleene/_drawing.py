"""Witnesses as SVG, which a notebook shows without Graphviz.

A node's column is the first step at which a path meets it. Within a column, nodes keep the order
of their predecessors, so that a tree of paths has no crossing.
"""

from __future__ import annotations

from html import escape
from itertools import pairwise
from typing import Any, NamedTuple

_LETTER = 7.3
_LINE = 40
_HALF_HEIGHT = 12
_MARGIN = 24
_LONGEST_TEXT = 32
_ARROW = (
    '<defs><marker id="kleene-arrow" viewBox="0 0 8 8" refX="8" refY="4" markerWidth="8" '
    'markerHeight="8" orient="auto-start-reverse">'
    '<path d="M0 0L8 4L0 8z" fill="#888"/></marker></defs>'
)


class Walk(NamedTuple):
    nodes: list[Any]
    #: For each edge. Arrows point as their edges are stored.
    labels: list[str]
    backwards: list[bool]

    def __str__(self) -> str:
        text = [str(self.nodes[0])]
        for node, label, back in zip(self.nodes[1:], self.labels, self.backwards, strict=True):
            shaft = f"-[{label}]-" if label else "-"
            text += [f"<{shaft}" if back else f"{shaft}>", str(node)]
        return " ".join(text)


def shown(item: Any, longest: int = _LONGEST_TEXT) -> str:
    """With control characters spelled out, which a terminal would obey and XML forbids."""
    text = str(item)
    text = text if text.isprintable() else ascii(text)[1:-1]
    return text if len(text) <= longest else f"{text[: longest - 3]}..."


def _half_width(node: Any) -> float:
    return len(shown(node)) * _LETTER / 2 + 9


def _centres(paths: list[list[Any]], gap: float) -> dict[Any, tuple[float, float]]:
    centres: dict[Any, tuple[float, float]] = {}
    left = float(_MARGIN)
    for step in range(max(map(len, paths), default=0)):
        wanted: dict[Any, float] = {}
        for path in paths:
            if step < len(path) and path[step] not in centres:
                wanted.setdefault(path[step], centres[path[step - 1]][1] if step else 0)
        if not wanted:
            continue
        half = max(map(_half_width, wanted))
        y = float(_MARGIN - _LINE)
        for node in sorted(wanted, key=wanted.__getitem__):
            y = max(y + _LINE, wanted[node])
            centres[node] = (left + half, y)
        left += 2 * half + gap
    return centres


def draw_paths(walks: list[Walk]) -> str:
    paths = [walk.nodes for walk in walks]
    edges: dict[tuple[Any, Any, bool], dict[str, None]] = {}
    for path, labels, backwards in walks:
        for (tail, head), label, back in zip(pairwise(path), labels, backwards, strict=True):
            edges.setdefault((tail, head, back), {})[label] = None
    captions = {ends: shown(", ".join(names)) for ends, names in edges.items()}
    centres = _centres(paths, 48 + _LETTER * max(map(len, captions.values()), default=0))

    parts = []
    for (tail, head, back), caption in captions.items():
        (x1, y1), (x2, y2) = centres[tail], centres[head]
        adjacent = x1 < x2 and not any(x1 < x < x2 for x, _ in centres.values())
        x1, x2 = x1 + _half_width(tail), x2 - _half_width(head)
        # An edge that skips columns or runs back swings below the nodes.
        pull, drop = ((x2 - x1) / 2, 0.0) if adjacent else (40, 0.8 * _LINE)
        parts.append(
            f'<path d="M{x1:.0f} {y1:.0f}C{x1 + pull:.0f} {y1 + drop:.0f} {x2 - pull:.0f} '
            f'{y2 + drop:.0f} {x2:.0f} {y2:.0f}" fill="none" stroke="#888" '
            f'marker-{"start" if back else "end"}="url(#kleene-arrow)"/>'
        )
        if caption:
            x, y = (x1 + x2) / 2, (y1 + y2) / 2 + 0.75 * drop - 5
            parts.append(f'<text x="{x:.0f}" y="{y:.0f}" font-size="11">{escape(caption)}</text>')

    sources, reported = {path[0] for path in paths}, {path[-1] for path in paths}
    for node, (x, y) in centres.items():
        half = _half_width(node)
        parts.append(
            f'<rect x="{x - half:.0f}" y="{y - _HALF_HEIGHT:.0f}" width="{2 * half:.0f}" '
            f'height="{2 * _HALF_HEIGHT}" rx="{0 if node in sources else _HALF_HEIGHT}" '
            f'fill="#eef3fb" stroke="#3567b5" stroke-width="{2.5 if node in reported else 1}"/>'
            f'<text x="{x:.0f}" y="{y + 4:.0f}" fill="#111">{escape(shown(node))}</text>'
        )
    width = max((x + _half_width(node) for node, (x, _) in centres.items()), default=0) + _MARGIN
    height = max((y for _, y in centres.values()), default=0) + _LINE
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width:.0f}" height="{height:.0f}" '
        'font-family="monospace" font-size="12" text-anchor="middle" fill="currentColor">'
        f"{_ARROW}{''.join(parts)}</svg>"
    )
