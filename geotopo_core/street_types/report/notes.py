"""The lower half of the report: the data, the fit, and the settings that repeat it."""

from collections.abc import Iterator, Mapping
from pathlib import PureWindowsPath
from typing import Any

import numpy as np

from ... import __version__
from ...defaults import maps as defaults
from ...features.words.modality import codes_of
from ...render.report.blocks import Block, Charts, Folded, Heading, Table
from ...render.report.charts import Chart, Series
from ...render.report.wording import listed, percent
from ..fitting import CHOICE_RULE
from ..method import Fit
from ..result import Result

_BASES = {"inferred": "inferred, as no item lies on the street"}


def notes_on(result: Result, data_note: str) -> list[Block]:
    return [
        Heading("The data"),
        *([data_note] if data_note else []),
        *_data(result),
        *_basis(result),
        Folded("What was left out, moved or damped", list(_losses(result))),
        Folded("How the types were found, and how to repeat it", [*_fit(result), *_settings(result)]),
    ]


def _data(result: Result) -> Iterator[Block]:
    tallies, used = result.tallies, []
    for words, tally in zip(result.words, tallies.values(), strict=True):
        kind = "street field" if words.kind == "field" else words.kind
        share = percent(tally.used / max(tally.read, 1))
        reached = percent((result.method.counted(words).getnnz(axis=1) > 0).mean())
        used.append([words.name, kind, tally.read, tally.used, share, len(words.vocabulary), reached])
    if measured := [
        f"{name} along {percent(along.mean())} of the roads"
        for name, along in result.data.sources.items()
        if name not in tallies
    ]:
        yield f"Besides the items below, the types rest on {listed(measured)}."
    yield Table(
        ["Source", "Kind", "Items", "Used", "Share used", "Different words", "Segments reached"],
        used,
        "What was used",
    )


def _losses(result: Result) -> Iterator[Block]:
    tallies = result.tallies
    if rows := [[name, reason, n] for name, tally in tallies.items() for reason, n in tally.dropped.items()]:
        yield Table(["Source", "Why", "Items"], rows, "What was left out")
    lost = {
        name: ", ".join(f"{word} ({n:,})" for word, n in t.lost.items())
        for name, t in tallies.items()
        if t.lost
    }
    if lost:
        yield Table(["Source", "Categories"], list(lost.items()), "Most often too far from any street")
    if rows := [[name, note] for name, tally in tallies.items() for note in tally.notes]:
        yield Table(["Source", "What was done"], rows, "What was moved or damped")


def _basis(result: Result) -> Iterator[Block]:
    # Every combination of sources would be a row of its own.
    codes, bases = codes_of(
        [text if text.startswith("no type") else text.partition(":")[0] for text in result.basis]
    )
    lengths = np.bincount(codes, result.graph.counted_lengths)
    segments, shares = np.bincount(codes), lengths / max(lengths.sum(), 1e-9)
    rows = [
        [_BASES.get(bases[code], bases[code]), segments[code], percent(shares[code])]
        for code in np.argsort(-segments)
    ]
    yield Table(["Basis", "Segments", "Share of length"], rows, "What each street's type rests on")


def _fit(result: Result) -> Iterator[Block]:
    fit, model = result.fit, result.model
    method, fitted = result.method.label, len(model.type_of)
    if not len(fit.trace):
        yield f"A saved model, made with {method}, was applied to these streets. Nothing was fitted."
        return

    yield f"The types were fitted with {method}."
    if "n_iter" not in result.method.ignores:
        (step, unit), (steps, scores) = result.method.trace_units, fit.trace.T
        yield f"It ran {steps[-1]:,.0f} {step}s. {_convergence(fit)}"
        chart = Chart(
            "Convergence", [Series("", steps, scores)], step.capitalize(), f"Log likelihood per {unit}"
        )
        yield Charts([chart], "The higher the likelihood, the better the types account for the data.")
    if fit.choice:
        counts, scores = np.array(sorted(fit.choice.items())).T
        yield f"The number of types was left open, and {fitted} was chosen. {CHOICE_RULE}"
        yield Charts(
            [
                Chart(
                    f"Why {fitted} types",
                    [Series("", counts, scores)],
                    "Number of types",
                    "Score",
                    mark=fitted,
                )
            ]
        )
    else:
        yield f"The number of types, {fitted}, was set beforehand."
    if model.n_types < fitted:
        yield f"Some were merged afterwards, which left {model.n_types}."


def _convergence(fit: Fit) -> str:
    if len(fit.trace) < 4:
        return "That is too few to judge convergence."
    scores = fit.trace[:, 1]
    *_, third, last = np.array_split(scores, 4)
    if last.mean() - third.mean() <= defaults.SETTLED_GAIN * np.ptp(scores):
        return "The likelihood had levelled off."
    return "The likelihood was still rising, so more sweeps may change the types."


def _settings(result: Result) -> Iterator[Block]:
    settings = result.settings
    modalities, guides = settings.pop("modalities"), settings.pop("guides")
    settings = {key: value for key, value in settings.items() if key not in result.method.ignores}
    yield f"The same data and settings give the same types with GeoTopo {__version__}."
    rows = [
        [key, _setting_text(value)] for key, value in {"streets": result.streets.name, **settings}.items()
    ]
    rows += [[modality.pop("name"), _setting_text(modality)] for modality in modalities]
    rows += [["guided type", _setting_text(guide)] for guide in guides]
    yield Table(["Setting", "Value"], rows)


def _setting_text(value: Any) -> str:
    if isinstance(value, Mapping):
        return "; ".join(
            _setting_text(inner) if isinstance(inner, Mapping) else f"{key}: {_setting_text(inner)}"
            for key, inner in value.items()
            if not isinstance(inner, list | tuple) or inner
        )
    if isinstance(value, list | tuple):
        few = len(value) <= defaults.LISTED_VALUES
        return ", ".join(map(_setting_text, value)) if few else f"{len(value):,} values"
    if value is None:
        return "automatic"
    text = f"{value:g}" if isinstance(value, float) else str(value)
    # The report is handed on, and its readers need not learn how the author's disk is laid out.
    return PureWindowsPath(text).name if PureWindowsPath(text).root else text
