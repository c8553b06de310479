"""What passes between the plugin and the library: names, messages and stages."""

import pickle
import re
from pathlib import Path

from geotopo.plugin.feedback import progress_of, with_labels

import geotopo_core as gt
from geotopo_core.errors import GeoTopoError, Message, Option

PLUGIN = Path(__file__).parents[2] / "plugin"


def test_the_plugin_uses_only_names_that_exist_and_none_is_offered_in_vain():
    source = "\n".join(file.read_text(encoding="utf-8") for file in PLUGIN.rglob("*.py"))
    used = set(re.findall(r"\bgt\.(\w+)", source))
    assert [name for name in used if not hasattr(gt, name)] == []
    assert {name for names in gt._FOR_THE_PLUGIN.values() for name in names} <= used


def test_only_a_marked_option_becomes_a_label_also_after_a_trip_to_a_worker(provider):
    error = pickle.loads(pickle.dumps(GeoTopoError("Field n_types: lower ", Option("n_types"), ".")))
    assert str(error) == "Field n_types: lower n_types."
    worded = with_labels(error.args[0], provider.algorithm("discoverstreettypes"))
    assert worded == "Field n_types: lower 'Number of types'."


def test_the_librarys_keyword_goes_before_a_parameter_of_that_name(provider):
    worded = with_labels(Message(Option("venues")), provider.algorithm("discoverstreettypes"))
    assert worded == "'Whether the layer of venues really holds venues'"


def test_a_warning_uses_the_label_too(run, provider):
    progress = progress_of(run.feedback, provider.algorithm("discoverstreettypes"))
    progress.warn(Message("Change ", Option("random_state"), "."))
    assert run.log == "Change 'Random seed'."


def test_a_run_names_its_stages_and_its_bar_only_rises(run):
    stages, percentages = [], []
    run.feedback.setProgressText = stages.append
    run.feedback.progressChanged.connect(percentages.append)
    run("streettypesfromosm", SAMPLE=True, PLACES="TEMPORARY_OUTPUT")
    assert stages == ["Reading OpenStreetMap", "Finding the types", "Writing the results"]
    assert percentages == sorted(percentages) and percentages[-1] == 100
