"""The t statistic over time, without and with randomized coordinates, as SVG."""

from itertools import pairwise

from fpgen.cli.measure.leakage import THRESHOLD, Assessment

_COLUMNS, _PANEL_HEIGHT, _LEFT, _GAP = 800, 220, 60, 60


def draw_leakage(name: str, traces: int, assessments: list[Assessment]) -> str:
    width, height = _COLUMNS + _LEFT + 20, len(assessments) * (_PANEL_HEIGHT + _GAP) + _GAP
    panels = "".join(_panel(each, _GAP + row * (_PANEL_HEIGHT + _GAP)) for row, each in enumerate(assessments))
    title = f"Simulated Cortex-M4 power: {name}, fixed against random key, {traces:,} traces"
    return f"""\
<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" font-family="sans-serif" font-size="14">
<title>{title}</title>
<rect width="100%" height="100%" fill="white"/>
<text x="{_LEFT}" y="24" font-size="17">{title}</text>
{panels}<text x="{_LEFT + _COLUMNS // 2}" y="{height - 30}" text-anchor="middle">\
{len(assessments[0].t):,} instructions, over one ladder step</text>
</svg>
"""


def _panel(assessment: Assessment, top: int) -> str:
    limit, samples = round(max(2 * THRESHOLD, 1.05 * assessment.peak)), assessment.t

    def y(t: float) -> str:
        return f"{top + _PANEL_HEIGHT * (1 - t / limit) / 2:.1f}"

    starts = [column * len(samples) // _COLUMNS for column in range(_COLUMNS + 1)]
    columns = [samples[start : max(end, start + 1)] for start, end in pairwise(starts)]
    envelope = "".join(f"M{_LEFT + x} {y(min(0, *ts))}V{y(max(0, *ts))}" for x, ts in enumerate(columns))
    thresholds = "".join(f"M{_LEFT} {y(t)}h{_COLUMNS}" for t in (-THRESHOLD, THRESHOLD))
    ticks = "".join(f'<text x="{_LEFT - 6}" y="{y(t)}" dy="4" text-anchor="end">{t}</text>' for t in (-limit, 0, limit))
    return f"""\
<text x="{_LEFT}" y="{top - 8}">t {"with" if assessment.randomized else "without"} randomized coordinates: \
peak {assessment.peak:.1f}, {assessment.leaking:,} samples beyond the dashed ±{THRESHOLD}</text>
<rect x="{_LEFT}" y="{top}" width="{_COLUMNS}" height="{_PANEL_HEIGHT}" fill="none" stroke="#888"/>
<path stroke="#0072b2" d="{envelope}"/>
<path stroke="#d55e00" stroke-dasharray="6 4" d="{thresholds}"/>
{ticks}
"""
