"""Draws the README's picture."""

from __future__ import annotations

SERIES = [("plain, through spirv-opt -O", "#b0b7c0"), ("tuned by hand, through spirv-opt -O", "#e0a030"), ("plain, through whittle", "#1f6feb")]
LEFT, TOP, LONGEST, BAR, ROW = 84, 62, 520, 9, 34


def chart(totals: dict[str, tuple[float, float, float]]) -> str:
    """An SVG with three bars for each shader, in the order of SERIES, as parts of the first."""
    height = TOP + ROW * len(totals)
    parts = [f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 660 {height}" width="660" font-family="sans-serif" font-size="12">',
             f'<rect width="660" height="{height}" fill="white"/>',
             '<text x="12" y="22" font-size="14" font-weight="bold">Operations that an invocation executes (weighted; fewer is better)</text>']
    for (label, colour), x in zip(SERIES, (12, 212, 462)):
        parts.append(f'<rect x="{x}" y="35" width="10" height="10" fill="{colour}"/><text x="{x + 15}" y="44">{label}</text>')
    for row, (name, values) in enumerate(totals.items()):
        top = TOP + ROW * row
        parts.append(f'<text x="{LEFT - 8}" y="{top + 18}" text-anchor="end">{name}</text>')
        for i, value in enumerate(values):
            width, y = round(LONGEST * value / values[0]), top + BAR * i
            parts.append(f'<rect x="{LEFT}" y="{y}" width="{width}" height="{BAR - 1}" fill="{SERIES[i][1]}"/>'
                         f'<text x="{LEFT + width + 4}" y="{y + 7}" font-size="9">{value:.0f}</text>')
    return "\n".join([*parts, "</svg>\n"])
