"""Every public name explains itself, with an example that runs."""

import doctest
import inspect

import pytest

import geotopo_core as gt

EXPLAINED = [name for name in gt.__all__ if name != "LayerLike"]


@pytest.mark.parametrize("name", EXPLAINED)
def test_the_example_runs(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    example = doctest.DocTestParser().get_doctest(
        inspect.getdoc(getattr(gt, name)), {"gt": gt}, name, None, 0
    )
    runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
    assert example.examples
    assert runner.run(example).failed == 0
