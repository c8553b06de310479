"""What the dialogs that fit several methods and type counts have in common."""

from collections.abc import Sequence
from typing import Any

from geotopo_core.defaults.evaluation import COMPARED_METHODS

from ..base import Job
from . import typed_lists
from .streets import StreetAlgorithm, common_options, data_layers


class ManyFitsAlgorithm(StreetAlgorithm):
    def add_runs(self, methods: Sequence[str], type_counts: Sequence[int]) -> None:
        self.add_choice(
            "METHODS",
            "Methods",
            "'geotopo' is the default method. 'wmlda' is the street paper's, 'clda' and '3dlda' are its "
            "baselines, and 'random' ignores the data.",
            COMPARED_METHODS,
            methods,
            multiple=True,
        )
        self.add_list(
            "TYPE_COUNTS",
            "Numbers of types",
            "Whole numbers with commas or spaces between them.",
            typed_lists.type_counts,
            ", ".join(map(str, type_counts)),
        )

    def add_data(self) -> None:
        self.add_item_layers()
        self.add_word_tables()
        self.add_fit_options()
        for single_fit_only in ("N_TYPES", "METHOD", "SEED_WORDS", "EXAMPLE_FIELD"):
            self.removeParameter(single_fit_only)


def many_fits(job: Job) -> dict[str, Any]:
    """What `add_runs` and `add_data` declared, as the library's arguments."""
    own = {"n_types": job["TYPE_COUNTS"], "methods": job["METHODS"], "modalities": data_layers(job)}
    return own | job.options("WEIGHTS", "STREET_FIELDS") | common_options(job)
