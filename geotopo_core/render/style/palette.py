"""Choose colours for types, other classes and ramps, which stay apart under colour blindness too."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from ...defaults import maps as defaults
from ...defaults.uses import USE_TABLE

UNTYPED = "#c9c9c9"
PLACE = "#9a9a9a"
# Mixed streets fade to this. Faded to white, the residential ones would vanish.
HAZE = "#e8e8e8"
INK, FAINT_INK = defaults.INK, defaults.FAINT_INK
CASINGS = {"main": "#7b828b", "motorway": "#3d434b"}
LAND = {"park": "#e2f0d9", "water": "#d9eaf5"}

# Colours that say nothing of use. Each is as far as possible from those before it, for the same four kinds
# of sight. None is grey, and all have a contrast of 2.1 or more with white, so that a thin line still shows.
# The list is fixed so that saved models keep their colours.
_NUMBERED = """
eb3d0a 6600a3 ccad29 003d52 009970 00b8ff 8f3300 ff70c2 a352eb 476699 52140a 330a70 b8147a 295c47 85ad85
7047c2 c266b8 708fff 70003d 66850a 47337a c28f47 cc665c b899e0 995c5c 523300 70c266 1f29c2 a37ae0 4770cc
a3668f b80033 14008f 8f3d5c 7a338f ad3da3 d67099 70527a 470a52 66adb8 701466 e08fff 855cb8 52663d 1fa399
52521f 85703d f59966 1452e0 eb7a14 5c47a3 eb527a ad4700 663d66 0a7aff b847cc 5c8f52 663329 1f298f 00cc85
998fe0 6685b8 c270f5 eb3385 a39900 85000a d685ad 990a66 993d8f 990aa3 b8703d 7029cc 7aa35c 5c1f29 3d857a
a3ad47 9966e0 0047b8 8599cc 47147a 850052 8f70a3 66adeb 8585cc c23d70 7a4747 85297a 0a295c b89970 5c003d
b83d8f d69929 2970ad d63d1f 007a52 29471f a385ad 7aadcc ad853d 527a29 ff8585 d65270 8fc247 5c001f 993d70
001fb8 3d1f47 52338f 7a853d 70293d 661452 a3ade0 ad5c52 0085cc 3d4785 ad0000 993329 5c0a85 478fe0 d633a3
52b899 8552e0 d63385 ad3d66 ff7af5 47335c cc855c c233b8 3d5c33 c299cc 006652 e0707a 33ada3 c20047 7ab87a
8585eb ff7099 14520a 0047d6 527099 3d4799 7a0aad 8547cc 471466 702970 85295c e08fad 7a007a ad7099 290a99
7a66d6 52703d 66b85c 52855c 5c5285 d65229 1f00ad ad66d6 529985 333366 850a85 ad5cf5 7047ad 994714 0a7ac2
52005c 52ad47 003399 5c5cad 1f2970 995cc2 5c2947 ad2966 a31f52 85ad1f 993da3 004770 ad6666 7a333d ad8fd6
850a33 ad2985 521f47 52478f 7a7aff 7ab8eb cc1433 b83d52 8f99eb 8514b8 007070 d66685 ff8f7a ad8f33 295c99
7a005c 99b852 7a52f5 997aad 99001f cc66d6 7a9966 7a0033 663d7a 521f00 8f5c8f 660a14 00adff 7070ad 8f1f47
ff478f 330085 335299 f552ad 7a3d70 3d0066 6652d6 991f85 5c5c29 3d007a 148fc2 5c7ae0 857aeb 471f33 3dc21f
e07aeb 298f29 0a5ceb e0293d 705cc2 d699d6 e03366 8f3db8 e066c2 ff5214 5c33c2 7a29ad b82952 8f66a3 cc7a85
7a85ff 7a5285 c2528f b87a8f 52293d 5c0a99 668fb8 005cc2 479947 d65ceb
"""
_NUMBERED_COLOURS = [f"#{code}" for code in _NUMBERED.split()]

_RAMP = ("#e3d98f", "#6cbf8f", "#23908d", "#31598c", "#3b0f5c")

# Machado, Oliveira and Fernandes (2009) at full severity, on linear RGB.
SIGHTS = {
    "normal": [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]],
    "protanopia": [[0.152, 1.053, -0.205], [0.115, 0.786, 0.099], [-0.004, -0.048, 1.052]],
    "deuteranopia": [[0.367, 0.861, -0.228], [0.280, 0.673, 0.047], [-0.012, 0.043, 0.969]],
    "tritanopia": [[1.256, -0.077, -0.179], [-0.078, 0.931, 0.148], [0.005, 0.691, 0.304]],
}
_TO_CONES = np.array([[0.4122, 0.5363, 0.0514], [0.2119, 0.6807, 0.1074], [0.0883, 0.2817, 0.6300]])
_TO_OKLAB = np.array([[0.2105, 0.7936, -0.0041], [1.9780, -2.4286, 0.4506], [0.0259, 0.7828, -0.8087]])


def type_colours(n: int) -> list[str]:
    """Return the colours of n classes, such as types whose uses are not known. They repeat after 250."""
    return [_NUMBERED_COLOURS[index % len(_NUMBERED_COLOURS)] for index in range(n)]


def use_colours(uses: Sequence[str]) -> list[str]:
    """Give each type the next shade of its use."""
    if all(use == "unknown" for use in uses):
        return type_colours(len(uses))
    counts = Counter(uses)
    shades = {use: _shades(USE_TABLE[use].colours, count) for use, count in counts.items()}
    if not has_receding_unknowns(uses):
        known = [colour for use in counts if use != "unknown" for colour in shades[use]]
        shades["unknown"] = colours_unlike(known, counts["unknown"])
    unused = {use: iter(colours) for use, colours in shades.items()}
    return [next(unused[use]) for use in uses]


def class_colours(uses: Sequence[str], sizes: np.ndarray) -> list[str]:
    """Colour classes that each go with a use: the largest of a use in its colour, and the rest unlike any."""
    largest = {uses[index]: index for index in np.argsort(sizes).tolist() if uses[index] != "unknown"}
    firsts = {index: USE_TABLE[use].colours[0] for use, index in largest.items()}
    others = iter(colours_unlike([shade for use in largest for shade in USE_TABLE[use].colours], len(uses)))
    return [firsts.get(index) or next(others) for index in range(len(uses))]


def has_receding_unknowns(uses: Sequence[str]) -> bool:
    """Tell whether the types of unknown use are so few that they are drawn as a background to the rest."""
    return list(uses).count("unknown") <= min(len(USE_TABLE["unknown"].colours), len(uses) - 1)


def colours_unlike(taken: Sequence[str], n: int) -> list[str]:
    """Choose n colours that lie far from those `taken` and from each other (farthest-point sampling)."""
    seen = as_seen(_NUMBERED_COLOURS)
    gaps = np.full(len(seen), np.inf)
    colours: list[str] = []
    latest = as_seen([*taken, UNTYPED])
    for _ in range(n):
        gaps = np.minimum(gaps, np.linalg.norm(seen[:, None] - latest, axis=3).min(axis=(1, 2)))
        colours.append(_NUMBERED_COLOURS[best := gaps.argmax()])
        latest = seen[[best]]
    return colours


def colours_apart(distances: np.ndarray, n: int = 6) -> np.ndarray:
    """Give each item in turn the one of n colours whose nearest use so far is farthest (greedy colouring)."""
    nearest, chosen = np.full((n, len(distances)), np.inf), np.zeros(len(distances), int)
    for item, own in enumerate(distances):
        chosen[item] = best = nearest[:, item].argmax()
        nearest[best] = np.minimum(nearest[best], own)
    return np.array(type_colours(n))[chosen]


def paler(colour: str) -> str:
    """Fade a colour, for a mixed street."""
    return _blend(colour, HAZE, defaults.MIXED_PALENESS)


def ramp_colours(n: int) -> list[str]:
    """Return n colours from light to dark."""
    positions = np.linspace(0, len(_RAMP) - 1, n) if n > 1 else [(len(_RAMP) - 1) / 2] * n
    stops = [min(int(position), len(_RAMP) - 2) for position in positions]
    return [
        _blend(_RAMP[at], _RAMP[at + 1], position - at) for at, position in zip(stops, positions, strict=True)
    ]


def channels(colour: str) -> tuple[int, ...]:
    """Return red, green and blue of "#rrggbb", from 0 to 255."""
    return tuple(bytes.fromhex(colour.removeprefix("#")))


def _shades(own: tuple[str, ...], n: int) -> list[str]:
    """Return a use's own shades, then the same ones darker and lighter by turns, in ever finer steps."""
    shades = []
    for index in range(n):
        turn, place = divmod(index, len(own))
        towards = "#000000" if turn % 2 else "#ffffff"
        shades.append(_blend(own[place], towards, 0.4 * ((turn + 1) // 2 * 0.618 % 1)))
    return shades


def as_seen(colours: Sequence[str]) -> np.ndarray:
    """Convert colours to OKLab for each of the `SIGHTS`, shape (n_colours, n_sights, 3)."""
    rgb = np.array([channels(colour) for colour in colours]) / 255
    linear = np.where(rgb <= 0.04045, rgb / 12.92, ((rgb + 0.055) / 1.055) ** 2.4)
    seen = np.einsum("sij,cj->csi", np.array(list(SIGHTS.values())), linear).clip(0, 1)
    return np.cbrt(seen @ _TO_CONES.T) @ _TO_OKLAB.T


def _blend(start: str, end: str, fraction: float) -> str:
    pairs = zip(channels(start), channels(end), strict=True)
    return "#" + bytes(round(a + (b - a) * fraction) for a, b in pairs).hex()
