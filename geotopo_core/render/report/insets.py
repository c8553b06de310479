"""Draw a close-up of each numbered place as SVG geometry, which is far quicker than a picture of each."""

from typing import NamedTuple

import numpy as np

from .basemap import Map

# The side of a close-up in SVG units, the height of its names, and the least ground that it shows.
SIDE, FONT_SIZE, _MIN_SIDE_M = 600, 12, 500.0


class Inset(NamedTuple):
    """SVG path data for the place's `own` lines and the `others`, and each name with its x, y and angle."""

    own: str
    others: str
    names: list[tuple[str, float, float, float]]
    side_m: float


def place_insets(map: Map) -> list[Inset]:
    """Return a square close-up around each of a map's places."""
    lines, streets, runs = map.basemap.lines, map.basemap.streets, map.basemap.label_runs(map.symbology)
    vertex_rows, line_of = lines.vertex_rows, np.repeat(np.arange(len(lines.row)), np.diff(lines.offsets))
    insets = []
    for place in map.places:
        is_own = np.isin(vertex_rows, place.rows)
        low, high = lines.xy[is_own].min(axis=0), lines.xy[is_own].max(axis=0)
        side_m = max(1.25 * (high - low).max(), _MIN_SIDE_M)
        scale, centre = np.array([SIDE, -SIDE]) / side_m, (low + high) / 2
        xy = (lines.xy - centre) * scale + SIDE / 2
        shown = np.isin(line_of, line_of[(np.abs(xy - SIDE / 2) < 0.6 * SIDE).all(axis=1)])
        own, others = (_path_data(xy[kept], line_of[kept]) for kept in (is_own, shown & ~is_own))
        ends = np.clip((runs.ends - centre) * scale + SIDE / 2, -SIDE, 2 * SIDE)
        is_main = np.isin(runs.street, streets.street_of[np.isin(lines.row, place.rows)])
        order = np.argsort(~is_main, kind="stable")
        names = _place_names([streets.names[street] for street in runs.street[order]], ends[order])
        insets.append(Inset(own, others, names, side_m))
    return insets


def _path_data(xy: np.ndarray, line: np.ndarray) -> str:
    commands = np.where(np.diff(line, prepend=-1) > 0, "M", "L")
    return "".join(f"{command}{x:.0f} {y:.0f}" for command, (x, y) in zip(commands, xy.tolist(), strict=True))


def _place_names(names: list[str], ends: np.ndarray) -> list[tuple[str, float, float, float]]:
    """Put each name once at the middle of a straight run that it fits along, clear of the earlier names."""
    middles, steps, placed = ends.mean(axis=1), ends[:, 1] - ends[:, 0], {}
    taken = np.empty((0, 2))
    for run in np.flatnonzero((np.abs(middles - SIDE / 2) < 0.42 * SIDE).all(axis=1)):
        length, width = np.hypot(*steps[run]), 0.55 * FONT_SIZE * len(names[run])
        dots = middles[run] + np.outer(np.linspace(-0.5, 0.5, 9), steps[run]) * width / max(length, 1)
        is_clear = (np.linalg.norm(dots[:, None] - taken, axis=2) > 1.6 * FONT_SIZE).all()
        if names[run] not in placed and width < 1.3 * length and is_clear:
            angle = (np.degrees(np.arctan2(*steps[run][::-1])) + 90) % 180 - 90
            placed[names[run]] = names[run], middles[run, 0], middles[run, 1], angle
            taken = np.vstack([taken, dots])
    return list(placed.values())
