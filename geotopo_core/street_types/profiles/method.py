"""The default model as a method of finding street types."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, fields, replace
from functools import cached_property
from itertools import compress

import numpy as np
from scipy import sparse

from ...arrays import row_sums
from ...defaults import profiles as defaults
from ...defaults import streets as street_defaults
from ...defaults.streets import USES
from ...errors import GeoTopoError
from ...files.model_file import prefixed, section
from ...progress import Progress
from ...words.table import StreetWords
from ..fitting import described_by_sources, require_data, unnamed_model
from ..guides import Guide, seed_columns
from ..method import Fit, Method, Options
from ..model import StreetModel
from ..streetscape import Streetscape
from .cues import Cues, city_scales, cues_of
from .guided import Guided, fit_guided
from .mixture import Mixture, fit_mixture, softmax
from .naming import name_types
from .themes import word_shares_of
from .traits import Traits, learn_blocks, traits_of
from .upgrade import upgraded
from .uses import CUES, use_scores, weight_matrix


@dataclass(frozen=True, eq=False)
class Profile:
    """The roads as a model's `parameters` see them. `modalities` names the model's."""

    scape: Streetscape
    modalities: Sequence[str]
    parameters: Mapping[str, np.ndarray]
    progress: Progress

    @cached_property
    def cues(self) -> Cues:
        return cues_of(self.scape, self.parameters)

    @cached_property
    def scores(self) -> np.ndarray:
        return use_scores(self.cues, self.parameters["cues"].tolist(), self.parameters["use_weights"])

    @cached_property
    def traits(self) -> Traits:
        balance = dict(
            zip(self.parameters["blocks"].tolist(), self.parameters["balance"].tolist(), strict=True)
        )
        return traits_of(self.scape, self.cues, self.modalities, balance, self.parameters, self.progress)

    @cached_property
    def seeds(self) -> np.ndarray:
        """Guides x roads: how rich a road is in each guide's seed words, from 0 to 1."""
        roads, columns = self.scape.graph.roads, section("seeds_", self.parameters)
        richness = np.zeros((len(roads), len(self.parameters["guide_uses"])))
        for words, evidence in zip(self.scape.words, self.scape.evidence, strict=True):
            seeds = columns[str(self.modalities.index(words.name))]
            amounts = np.column_stack([evidence[:, : len(seeds)] @ seeds, row_sums(evidence)])
            near = amounts + 100 * roads.density(amounts, defaults.ALONG_M, turning=False) * float(
                self.parameters["seed_reach"]
            )
            richness = np.maximum(richness, near[:, :-1] / (near[:, -1:] + defaults.HALF_TRUSTED_ITEMS))
        return richness.T

    @cached_property
    def features(self) -> np.ndarray:
        """All that is known of the roads, for learning from examples. The first is always 1."""
        cues = [self.cues[cue] for cue in self.parameters["cues"].tolist()]
        traits = self.traits.misfit(np.zeros(1))
        return np.vstack(
            [self.cues["always"], *cues, softmax(self.scores), traits, self.seeds],
            dtype=np.float32,
        )

    def shares(self) -> np.ndarray:
        """Roads x components."""
        stored = self.parameters
        parts, rest = [], np.ones(1)
        if "guide_claims" in stored:
            parts.append(Guided(stored["guide_claims"], stored["guide_choice"]).shares(self.features))
            rest = np.maximum(1 - parts[0].sum(axis=0), 0)
        if "centres" in stored:
            parts.append(
                rest
                * Mixture(*(stored[part.name] for part in fields(Mixture))).shares(self.scores, self.traits)
            )
        return np.vstack(parts).T * self.scape.covered[:, None]


class ProfileMethod(Method):
    label = "GeoTopo's default model"
    takes_guides = reads_frontage = True
    trace_units = ("step", "metre")
    ignores = ("alpha", "beta", "n_iter", "random_state")

    def counted(self, words: StreetWords) -> sparse.csr_matrix:
        return words.evidence

    def fit(self, scape: Streetscape, options: Options, progress: Progress) -> Fit:
        graph, guides, admitted = scape.graph, options.guides, scape.admitted(options.min_words)
        graph.prepare(progress.part(0, 0.1))
        shaping = graph.on_roads(admitted.astype(float)) * scape.covered
        require_data(scape.has_data & (shaping > 0), scape, options)
        balance, parameters = learn_blocks(
            scape, options.n_types or street_defaults.N_TYPES, progress.part(0.1, 0.25)
        )
        parameters |= city_scales(scape) | {"cues": np.array(CUES), "use_weights": weight_matrix()}
        parameters |= {"blocks": np.array(list(balance)), "balance": np.array(list(balance.values()))}
        profile = Profile(scape, [words.name for words in scape.words], parameters, progress.part(0.35, 0.45))
        progress(0.25)
        scores, metres, ranks = profile.scores, graph.roads.lengths * shaping, _ranks(graph.roads.middles)

        choice: dict[int, float] = {}
        uses, trace = [], [0.0]
        if guides:
            city = np.flatnonzero(shaping)
            city = city[np.argsort(ranks[city], kind="stable")[: defaults.SEARCH_ROADS]]
            guided = _learn_guides(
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

        road_shares = profile.shares()
        shares = _on_rows(road_shares, scape, admitted)
        for index, guide in enumerate(guides):
            shares[guide.rows(len(shares))] = np.arange(len(uses)) == index
        shares *= graph.has_line[:, None]
        progress(0.9)
        word_shares = {
            w.name: word_shares_of(e, road_shares) for w, e in zip(scape.words, scape.evidence, strict=True)
        }
        model = unnamed_model(
            scape.words, {w.name: w.evidence for w in scape.words}, word_shares, shares, options
        )
        model = replace(model, uses=[USES[use] for use in uses], parameters=parameters)
        names = name_types(model, scape, road_shares, scores.argmax(axis=0), [guide.name for guide in guides])
        steps = np.array(list(enumerate(trace, 1)), float)
        choice = {count + len(guides): score for count, score in choice.items()}
        return Fit(replace(model, names=names), shares, steps, choice, True, road_shares)

    def apply(self, model: StreetModel, scape: Streetscape, options: Options, progress: Progress) -> Fit:
        scape.graph.prepare(progress.part(0, 0.2))
        names = [modality.name for modality in model.modalities]
        for block, layer, given in (
            ("frontage", "buildings", scape.frontage),
            ("land", "land", scape.land_shares),
        ):
            if block in model.parameters["blocks"] and given is None:
                progress.warn(
                    f"The model was fitted with {layer}, and none is given. The types rest on the rest."
                )
        scape = replace(
            scape,
            words=[_thickened(w, names.index(w.name), model, scape, options, progress) for w in scape.words],
        )
        road_shares = Profile(scape, names, model.parameters, progress.part(0.3, 0.9)).shares()
        return Fit(
            model, _on_rows(road_shares, scape, scape.admitted(options.min_words)), road_shares=road_shares
        )

    def basis(self, scape: Streetscape) -> np.ndarray:
        sources, n_own = scape.sources, len(scape.sources)
        present = [scape.graph.road_metres @ has.astype(float) > 0 for has in sources.values()]
        street_fields = [words for words in scape.words if words.kind == "field" and words.weight]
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

    def untyped_reason(self, scape: Streetscape) -> str:
        return "far from any data"

    def upgraded(self, model: StreetModel) -> StreetModel:
        return (
            model if "blocks" in model.parameters else replace(model, parameters=upgraded(model.parameters))
        )


def _learn_guides(
    profile: Profile,
    parameters: dict[str, np.ndarray],
    guides: Sequence[Guide],
    city: np.ndarray,
    exhaustive: bool,
    progress: Progress,
) -> Guided:
    """Adds what it learns to the `parameters` of the `profile`."""
    scape, graph = profile.scape, profile.scape.graph
    columns = seed_columns(guides, scape, progress)
    parameters |= prefixed("seeds_", {str(index): column for index, column in enumerate(columns)})
    borrowing = section("borrow_", parameters).values()
    parameters |= {
        "guide_uses": np.zeros(len(guides), int),
        "seed_reach": np.array(max(borrowing, default=0)),
    }
    examples = []
    for guide, richness in zip(guides, profile.seeds, strict=True):
        shown = np.unique(graph.road_metres[guide.rows(len(graph.streets))].indices)
        seeded = np.flatnonzero(
            richness > 0.3 * np.sort(richness)[-max(int(np.sum(richness > 0.05)) // 20, 1)]
        )
        examples.append(np.union1d(shown, seeded))
        if not len(examples[-1]):
            raise GeoTopoError(
                f"Type '{guide.name}' needs example streets, or seed words that lie on a street."
            )
    guided, accuracy = fit_guided(profile.features, examples, city, exhaustive, progress)
    if accuracy is not None and any(len(guide.streets) for guide in guides):
        progress.log(f"Cross-validated accuracy on the example streets: {accuracy:.0%}.")
    parameters |= {"guide_claims": guided.claims, "guide_choice": guided.choice}
    # A guided type takes the use that sets it apart from the city, and not the one that is commonest
    # everywhere.
    likely, shares = softmax(profile.scores), guided.shares(profile.features)
    own = shares @ likely.T / shares.sum(axis=1, keepdims=True)
    telling = own * np.log(own / likely[:, city].mean(axis=1))
    parameters["guide_uses"] = np.where(own.max(axis=1) > 0.75, own.argmax(axis=1), telling.argmax(axis=1))
    return guided


def _thickened(
    words: StreetWords,
    index: int,
    model: StreetModel,
    scape: Streetscape,
    options: Options,
    progress: Progress,
) -> StreetWords:
    """The words at the density that the model was fitted on, if that is asked for."""
    if f"density_{index}" not in model.parameters or not words.evidence.nnz:
        return words
    ratio = (
        words.evidence.sum()
        / scape.graph.roads.lengths.sum()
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


def _on_rows(road_shares: np.ndarray, scape: Streetscape, admitted: np.ndarray) -> np.ndarray:
    """Each row's shares, by the length of its typed parts."""
    shares = scape.graph.on_rows(road_shares)
    return shares * (admitted / np.maximum(shares.sum(axis=1), 1e-12))[:, None]


def _ranks(middles: np.ndarray) -> np.ndarray:
    """An order that looks random, yet depends only on roughly where each road is."""
    cells = np.floor(middles / 25).astype(np.int64).astype(np.uint64)
    mixed = cells @ np.array([0x9E3779B97F4A7C15, 0xC2B2AE3D27D4EB4F, 0x165667B19E3779F9], np.uint64)
    return (mixed ^ (mixed >> np.uint64(29))) * np.uint64(0xBF58476D1CE4E5B9)
