"""Models of format 1 as models of today's: types of unknown use, told apart by the blocks that they had."""

from collections.abc import Mapping

import numpy as np

from ...defaults import profiles as defaults
from ...defaults.streets import USES


def upgraded(old: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    blocks = ["form"]
    for index in range(sum(name.startswith("themes_") for name in old)):
        blocks += [f"density_{index}", f"themes_{index}"] if f"density_{index}" in old else [f"field_{index}"]
    n_types, root = len(old["sizes"]), float(old["softness"])
    return {
        name: values for name, values in old.items() if name not in ("temperature", "pull", "softness")
    } | {
        "blocks": np.array(blocks),
        "balance": old["balance"] * [0.1 if block.startswith("themes") else 1 for block in blocks],
        "uses": np.full(n_types, USES.index("unknown")),
        "sizes": old["sizes"] ** (1 / root),
        "temperatures": np.full(n_types, float(old["temperature"]) * root),
        "cues": np.array(["always"]),
        "use_weights": np.zeros((1, len(USES))),
        "venue_scales": np.ones(len(defaults.FAMILIES)),
        "building_scales": np.ones(2),
    }
