"""The default model as a method of finding street types."""

from dataclasses import asdict, replace
from functools import partial
from itertools import compress

import numpy as np
from scipy import sparse

from ...defaults import profiles as defaults
from ...defaults import streets as street_defaults
from ...defaults.streets import USES
from ...features.street_data import StreetData
from ...features.words.table import StreetWords
from ...progress import Progress
from ...utils.parallel import Background, in_threads
from ..fitting import described_by_sources, require_data, unnamed_model
from ..method import Fit, Method, Options
from ..model import StreetModel
from .cues import city_scales
from .examples import learn_guides
from .mixture import fit_mixture
from .naming import name_types
from .naming.facts import TypeFacts
from .profile import Profile
from .themes import word_shares_of
from .traits import learn_blocks, learn_mixes
from .upgrade import upgraded
from .uses import CUES, weight_matrix


class ProfileMethod(Method):
    label = "GeoTopo's default model"
    takes_guides = reads_frontage = True
    trace_units = ("step", "metre")
    ignores = ("alpha", "beta", "n_iter", "random_state")

    def counted(self, words: StreetWords) -> sparse.csr_matrix:
        return words.evidence

    def fit(self, data: StreetData, options: Options, progress: Progress) -> Fit:
        graph, guides, admitted = data.graph, options.guides, data.admitted(options.min_words)
        graph.prepare(progress.part(0, 0.1))
        shaping = graph.on_roads(admitted.astype(float)) * data.covered
        require_data(data.has_data & (shaping > 0), data, options)
        parameters = city_scales(data) | {"cues": np.array(CUES), "use_weights": weight_matrix()}
        profile = Profile(data, [words.name for words in data.words], parameters, progress.part(0.35, 0.45))
        with Background(progress) as background:
            mixes = background.start(partial(learn_mixes, data, options.n_types or street_defaults.N_TYPES))
            balance, scales = learn_blocks(data, background.progress.part(0.1, 0.15))
            scores = profile.scores
            parameters |= scales | mixes(profile.progress.part(0, 0))
        parameters |= {"blocks": np.array(list(balance)), "balance": np.array(list(balance.values()))}
        metres, ranks = graph.roads.lengths * shaping, _ranks(graph.roads.middles)

        choice: dict[int, float] = {}
        uses, trace = [], [0.0]
        if guides:
            city = np.flatnonzero(shaping)
            city = city[np.argsort(ranks[city], kind="stable")[: defaults.SEARCH_ROADS]]
            guided = learn_guides(
                profile, parameters, guides, city, len(guides) == options.n_types, progress.part(0.45, 0.6)
            )
            uses += parameters["guide_uses"].tolist()
            metres = metres * np.maximum(1 - guided.claimed(profile.features), 1e-3)
        if len(guides) != options.n_types:
            n_free = options.n_types and options.n_types - len(guides)
            mixture, choice, trace = fit_mixture(
                scores, profile.traits, metres, ranks, n_free, progress.part(0.6, 0.85)
            )
            parameters |= asdict(mixture)
            uses += mixture.uses.tolist()

        road_shares, business = profile.shares(), profile.setting["business around"]
        del profile  # its cues and traits are a fifth of a large job's memory
        by_layer = in_threads(
            lambda evidence, _: word_shares_of(evidence, road_shares),
            data.evidence,
            progress.part(0.87, 0.92),
        )
        word_shares = {words.name: each for words, each in zip(data.words, by_layer, strict=True)}
        shares = _on_rows(road_shares, data, admitted)
        for index, guide in enumerate(guides):
            shares[guide.rows(len(shares))] = np.arange(len(uses)) == index
        shares *= graph.has_line[:, None]
        model = unnamed_model(
            data.words, {w.name: w.evidence for w in data.words}, word_shares, shares, options
        )
        model = replace(model, uses=[USES[use] for use in uses], parameters=parameters)
        progress(0.95)
        facts = TypeFacts(model, data, road_shares, scores.argmax(axis=0), business)
        names = name_types(facts, [guide.name for guide in guides])
        steps = np.array(list(enumerate(trace, 1)), float)
        choice = {count + len(guides): score for count, score in choice.items()}
        return Fit(replace(model, names=names), shares, steps, choice, road_shares)

    def apply(self, model: StreetModel, data: StreetData, options: Options, progress: Progress) -> Fit:
        data.graph.prepare(progress.part(0, 0.2))
        names = [modality.name for modality in model.modalities]
        for block, layer, given in (
            ("frontage", "buildings", data.frontage),
            ("land", "land", data.land_shares),
        ):
            if block in model.parameters["blocks"] and given is None:
                progress.warn(
                    f"The model was fitted with {layer}, and none is given. The types rest on the rest."
                )
        data = replace(
            data,
            words=[_thickened(w, names.index(w.name), model, data, options, progress) for w in data.words],
        )
        road_shares = Profile(data, names, model.parameters, progress.part(0.3, 0.9)).shares()
        return Fit(
            model, _on_rows(road_shares, data, data.admitted(options.min_words)), road_shares=road_shares
        )

    def basis(self, data: StreetData) -> np.ndarray:
        sources, n_own = data.sources, len(data.sources)
        present = [data.graph.road_metres @ has.astype(float) > 0 for has in sources.values()]
        street_fields = [words for words in data.words if words.kind == "field" and words.weight]
        present += [words.evidence.getnnz(axis=1) > 0 for words in street_fields]
        names = [*sources, *(words.name for words in street_fields)]

        def describe(has: np.ndarray) -> str:
            own = list(compress(names, has))
            return (
                f"own data: {', '.join(own)}"
                if has[:n_own].any()
                else f"inferred: {', '.join(['neighbours', *own])}"
            )

        return described_by_sources(np.column_stack(present), describe)

    def untyped_reason(self, data: StreetData) -> str:
        return "far from any data"

    def upgraded(self, model: StreetModel) -> StreetModel:
        return (
            model if "blocks" in model.parameters else replace(model, parameters=upgraded(model.parameters))
        )


def _thickened(
    words: StreetWords,
    index: int,
    model: StreetModel,
    data: StreetData,
    options: Options,
    progress: Progress,
) -> StreetWords:
    """The words at the density that the model was fitted on, if that is asked for."""
    if f"density_{index}" not in model.parameters or not words.evidence.nnz:
        return words
    ratio = (
        words.evidence.sum()
        / data.graph.roads.lengths.sum()
        / max(model.parameters[f"density_{index}"][0], 1e-12)
    )
    if options.match_density:
        progress.log(f"'{words.name}' has {ratio:.0%} of the model's density, and is scaled to match it.")
        return words.scaled(1 / ratio)
    if ratio < defaults.THIN:
        progress.warn(
            f"'{words.name}' is much thinner than the model's: it has {ratio:.0%} of its items per "
            "kilometre. If it was only collected less fully, match the densities: 'Match the model's "
            "densities', or match_density=True."
        )
    return words


def _on_rows(road_shares: np.ndarray, data: StreetData, admitted: np.ndarray) -> np.ndarray:
    """Each row's shares, by the length of its typed parts."""
    shares = data.graph.on_rows(road_shares).astype(float)
    shares *= (admitted / np.maximum(shares.sum(axis=1), 1e-12))[:, None]
    return shares


def _ranks(middles: np.ndarray) -> np.ndarray:
    """An order that looks random, yet depends only on roughly where each road is."""
    cells = np.floor(middles / 25).astype(np.int64).astype(np.uint64)
    mixed = cells @ np.array([0x9E3779B97F4A7C15, 0xC2B2AE3D27D4EB4F, 0x165667B19E3779F9], np.uint64)
    return (mixed ^ (mixed >> np.uint64(29))) * np.uint64(0xBF58476D1CE4E5B9)
