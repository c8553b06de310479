"""Typed streets: what a fit returns, what a saved typed layer opens as, and what the analyses take."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from itertools import compress
from typing import Any, TypeAlias

import numpy as np

from ..defaults.streets import METHOD
from ..errors import GeoTopoError
from ..features.street_data import StreetData
from ..features.words.table import StreetWords, Tally
from ..io.addresses import input_files
from ..io.atomic import PathLike
from ..io.fields import merged_columns
from ..io.layer import Layer, LayerLike
from ..io.layers import read_layer, write_layer
from ..network.matching import check_streets
from ..network.street_graph import StreetGraph
from ..progress import QUIET, Progress
from ..render.style.streets import share_qml, themes_qml, types_qml
from ..themes.street_themes import ThemeProfile
from ..utils.arrays import membership, objects
from ..utils.options import check_choice
from .corrections import apply_corrections, apply_edits
from .guides import Guide
from .method import Fit
from .model import StreetModel, check_type
from .portraits import Portraits, format_rows
from .type_fields import dominant_types, entropy_of, read_types, type_columns, with_types

_SHOWN = ("types", "themes")


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """Typed streets, from `discover`, `apply_street_types` or `Result.read`.

    Arrays have a row for each input street, in input order. Types are numbered from 1, and 0 is none.

    Attributes
    ----------
    names, uses, length_shares
        For each type: its name, what it is for, and its share of the typed length.
    types, street_uses
        Each street's main type, and its use.
    shares
        Shape (n_streets, n_types). A typed street's row sums to 1, and any other is zero.
    activity, movement
        Each street's venues per 100 m, and what it carries: "local", "collector", "main" or "motorway".
    why, basis
        For each street, in words: what lines it, and what its type rests on.
    themes
        For each theme: its `name`, `words`, `length_m`, main `streets`, `venues`, `authors` and `photos`.
    model
        The types themselves, to `save` and to apply to other streets.

    Examples
    --------
    >>> from geotopo_core.data import TOWN
    >>> result = gt.discover(TOWN)
    >>> result.to_file("types.gpkg")
    >>> result.to_png("map.png", title="Central Helsinki")
    >>> result.report("report.html", data_note="Prepared for the walking plan.")
    >>> gt.Result.read("types.gpkg").shares.shape == (len(result.streets), len(result.names))
    True
    """

    data: StreetData
    fit: Fit
    table: Layer  # the streets with their own fields and every gt_ field
    guides: Sequence[Guide] = ()

    @classmethod
    def from_fit(
        cls, data: StreetData, fit: Fit, guides: Sequence[Guide] = (), progress: Progress = QUIET
    ) -> "Result":
        """Compute the gt_ fields of streets that a model has typed."""
        streets = data.graph.streets
        columns = merged_columns(streets.columns, _fitted_columns(data, fit, progress))
        return cls(data, fit, replace(streets, columns=columns), guides)

    @classmethod
    def read(cls, typed: "TypedLike", *, progress: Progress = QUIET) -> "Result":
        """Open a saved typed layer, with all its fields. A result is returned as it is.

        A layer holds neither the model nor the data that it was typed from: see `has_data`.
        Edits by hand to gt_use, gt_name or gt_type become corrections.
        """
        if isinstance(typed, Result):
            return typed
        layer = read_layer(typed, progress=progress)
        layer.check_filled()
        shares, names, uses = read_types(layer)
        graph = StreetGraph(layer, ["gt_movement"] if "gt_movement" in layer.columns else [])
        files = input_files(layer)
        types_only = StreetModel("", names, [], np.arange(len(names)), {}, uses=uses)
        progress.check()
        fit = apply_edits(Fit.from_shares(types_only, shares), layer)
        columns = dict(layer.columns)
        columns.setdefault("gt_use", fit.street_uses)  # the first release wrote no uses
        if fit.corrected or fit.model.names != names:
            basis = objects(layer.texts("gt_basis") if "gt_basis" in columns else [None] * len(layer))
            basis[list(fit.corrected)] = list(fit.corrected.values())
            columns |= with_types(columns, fit.shares, fit.model.names, fit.street_uses) | {"gt_basis": basis}
        return cls(StreetData(graph, [], files=files), fit, replace(layer, columns=columns))

    def __repr__(self) -> str:
        listed = "".join(f"\n{number:4}  {name}" for number, name in enumerate(self.names, 1))
        return f"{(self.types > 0).sum():,} of {len(self.types):,} street segments have a type:{listed}"

    # The streets, and what they were typed from

    @property
    def streets(self) -> Layer:
        """The streets as they were given."""
        return self.data.graph.streets

    @cached_property
    def graph(self) -> StreetGraph:
        check_streets(self.streets)
        return self.data.graph

    @property
    def has_data(self) -> bool:
        """Whether `data` holds the words, buildings and land. That of a saved layer has the streets alone."""
        return not self.data.is_empty

    @property
    def words(self) -> Sequence[StreetWords]:
        return self.data.words

    @property
    def sources(self) -> Sequence[PathLike]:
        """The input files, which no output may replace."""
        return self.data.files

    @property
    def tallies(self) -> dict[str, Tally]:
        """What became of each modality's items."""
        return {words.name: words.tally_for(self.model.method) for words in self.words}

    # The model

    @property
    def model(self) -> StreetModel:
        if not self.fit.model.method:
            raise GeoTopoError(
                f"Layer '{self.table.name}' does not hold the model that typed it. Apply the saved model."
            )
        return self.fit.model

    @property
    def settings(self) -> dict[str, Any]:
        """All that is needed to repeat the run, as plain values."""
        modalities = [{"name": w.name, "kind": w.kind, "weight": w.weight, **w.recipe} for w in self.words]
        return {**self.model.options, "modalities": modalities, "guides": list(map(asdict, self.guides))}

    # A value for each type

    @property
    def names(self) -> list[str]:
        # A saved layer does not know the name of a type that leads on no street.
        return [name or f"Type {number}" for number, name in enumerate(self.fit.model.names, 1)]

    @property
    def uses(self) -> list[str]:
        return self.fit.model.type_uses

    @cached_property
    def length_shares(self) -> np.ndarray:
        """Each type's share of the typed length, in which a dual carriageway counts once."""
        lengths = np.bincount(self.types, self.graph.counted_lengths, len(self.names) + 1)[1:]
        return lengths / max(lengths.sum(), 1e-9)

    @cached_property
    def densities(self) -> dict[str, np.ndarray]:
        """For each layer of items, how many lie along 100 m of each type, once repeats are damped."""
        return self.data.densities(self.shares)

    @cached_property
    def descriptions(self) -> list[str]:
        """A sentence on each type."""
        return self._portraits.descriptions()

    @cached_property
    def type_profile(self) -> dict[str, np.ndarray]:
        """The main measures of each type, under labels with their units."""
        return self._portraits.table()

    @cached_property
    def _portraits(self) -> Portraits:
        return Portraits(self.data, membership(self.types - 1, len(self.names)) @ self.graph.road_shares)

    @cached_property
    def themes(self) -> list[ThemeProfile]:
        """What the streets are known for, the most striking first. A saved layer has only the fields."""
        return self.fit.themes.profiles() if self.fit.themes else []

    @property
    def theme_names(self) -> list[str]:
        """The model's themes, whether or not a street has them here."""
        return list(dict.fromkeys(theme.name for theme in self.fit.model.themes))

    # A value for each street

    @property
    def shares(self) -> np.ndarray:
        return self.fit.shares

    @cached_property
    def types(self) -> np.ndarray:
        return dominant_types(self.shares)

    @property
    def entropy(self) -> np.ndarray:
        return entropy_of(self.shares)

    @property
    def street_uses(self) -> np.ndarray:
        """The field gt_use, which need not be the use of the street's type."""
        return self.table.column("gt_use")

    @property
    def activity(self) -> np.ndarray:
        return self.table.numbers("gt_activity")

    @property
    def movement(self) -> np.ndarray:
        return self.graph.movement

    @property
    def why(self) -> np.ndarray:
        """The field gt_why. A layer of the first release has only gt_basis, which stands in."""
        return self.table.column("gt_why" if "gt_why" in self.table.columns else "gt_basis")

    @property
    def basis(self) -> np.ndarray:
        return self.table.column("gt_basis")

    # Changed copies

    def with_fields(self, fields: Mapping[str, np.ndarray]) -> "Result":
        """A copy with these fields added or replaced. They survive renaming, and pieces inherit them."""
        return replace(self, table=replace(self.table, columns={**self.table.columns, **fields}))

    def renamed(
        self, names: Mapping[int, str] | None = None, merge: Iterable[Iterable[int]] = ()
    ) -> "Result":
        """A copy with new `names` by type number, and with each group in `merge` made one type."""
        model = self.fit.model.renamed(names, merge)
        shares = model.by_type(self.shares, self.fit.model.first_components)
        fit = replace(self.fit, model=model, shares=shares)
        columns = with_types(self.table.columns, fit.shares, fit.model.names, self.street_uses)
        return replace(self, fit=fit, table=replace(self.table, columns=columns))

    @cached_property
    def pieces(self) -> "Result":
        """The same result with each row cut where it runs through a junction, or is long.

        A piece has its row's fields, and the number of that row from 1 as `gt_row`.
        """
        graph, row = self.graph, self.graph.pieces.row
        own = merged_columns(self.streets.take(row).columns, {"gt_row": row + 1})
        data = replace(self.data, graph=graph.of_pieces(own), words=[w.on_pieces(graph) for w in self.words])
        fit = replace(self.fit, shares=self.shares[row], street_uses=self.fit.street_uses[row], corrected={})
        if fit.road_shares is not None and fit.road_uses:
            cut = Fit.from_roads(fit.model, data, fit.road_shares, fit.road_uses)
            fit = replace(fit, shares=cut.shares, street_uses=cut.street_uses)
        fit = apply_corrections(fit, data.graph, QUIET)
        columns = merged_columns(self.table.take(row).columns, {"gt_row": row + 1})
        columns |= _fitted_columns(data, fit, QUIET) if self.has_data else {}
        return replace(self, data=data, fit=fit, table=replace(data.graph.streets, columns=columns))

    # Outputs

    def layer(self) -> Layer:
        """The streets with their own fields and the gt_ fields."""
        return self.table

    def style(self, share_of: int | None = None, *, show: str = "types") -> str:
        """The text of a QGIS style file: by main type, by the share of one type, or with `show="themes"`."""
        check_choice("show", show, _SHOWN)
        if show == "themes":
            return themes_qml(self.table, self.theme_names)
        names = self.fit.model.names
        if share_of is None:
            return types_qml(names, self.uses, self.table.columns)
        check_type(share_of, len(names))
        return share_qml(share_of, names, self.uses, self.table.columns)

    def to_file(self, path: PathLike, *, show: str = "types", progress: Progress = QUIET) -> None:
        """Write the layer. A GeoPackage holds its style, and other formats get a .qml beside them."""
        write_layer(self.table, path, qml=self.style(show=show), inputs=self.sources, progress=progress)

    def report(
        self,
        path: PathLike,
        *,
        title: str | None = None,
        credit: str | None = None,
        name_field: str | None = None,
        data_note: str = "",
        progress: Progress = QUIET,
    ) -> None:
        """Write one HTML file that explains the types, with a map in which streets can be looked up.

        Parameters
        ----------
        path : the file to write.
        title : the heading. By default it names the place.
        credit : whose data it is. By default, OpenStreetMap's credit where that is due.
        name_field : the field with the streets' names, if its heading is not a usual one such as "name".
        data_note : a paragraph on where the data came from.
        progress : receives the progress and any warning, and can cancel.
        """
        from .report import type_map, write_report

        write_report(self, type_map(self, title, name_field), path, credit, data_note, progress)

    def to_png(
        self,
        path: PathLike,
        *,
        title: str | None = None,
        credit: str | None = None,
        name_field: str | None = None,
        show: str = "types",
        progress: Progress = QUIET,
    ) -> None:
        """Write a map of the "types" or the "themes", with a legend. Other options are as for `report`."""
        from .report import type_map, write_map

        check_choice("show", show, _SHOWN)
        write_map(self, type_map(self, title, name_field, show), path, credit, progress)


# What the analyses take: a result, or a typed layer.
TypedLike: TypeAlias = Result | LayerLike


def _fitted_columns(data: StreetData, fit: Fit, progress: Progress) -> dict[str, np.ndarray]:
    """The gt_ fields of streets that a model has typed."""
    graph, untyped, decided = data.graph, ~fit.shares.any(axis=1), None
    if fit.road_uses:
        decided = fit.road_uses.street_reasons(graph, fit.street_uses)
        decided[list(fit.corrected)] = ""  # the user decided these
    others = {
        **(fit.themes.columns(graph) if fit.themes else {}),
        "gt_activity": np.round(graph.on_rows(data.activity), 2),
        "gt_venues": np.round(graph.road_shares @ data.venue_counts, 2),
        "gt_movement": graph.movement,
        "gt_why": np.where(untyped, np.array(None), Portraits.of_streets(data).reasons(decided)),
        "gt_basis": _basis(data, fit, untyped),
    }
    progress.check()
    return type_columns(fit.shares, fit.model.names, fit.street_uses, others)


def _basis(data: StreetData, fit: Fit, untyped: np.ndarray) -> np.ndarray:
    """For each street, in words, the data that its type rests on, or why it has none."""
    graph, method, min_words = data.graph, fit.model.method, fit.model.options["min_words"]
    present = {
        words.name: words.counts_for(method).getnnz(axis=1) > 0
        for words in data.words
        if words.weight and (method != METHOD or words.kind == "field")
    }
    own = set(present)
    if method == METHOD:  # it reads all layers but the street fields along the roads
        along = {name: graph.road_metres @ (1.0 * has) > 0 for name, has in data.sources.items()}
        present, own = along | present, set(along)

    def describe(*has: bool) -> str:
        names = list(compress(present, has))
        if own.intersection(names):
            return f"own data: {', '.join(names)}"
        return f"inferred: {', '.join(['neighbours', *names])}"

    basis = format_rows(np.column_stack(list(present.values())), describe)
    for layer, roads in fit.road_uses.thin.items() if fit.road_uses else ():
        basis[graph.on_rows(1.0 * roads) > 0.5] += f"; few {layer} mapped nearby"
    where = f" in {data.words[0].name}" if method == "3dlda" else ""
    basis[untyped] = "no type: far from any data" if method == METHOD else f"no type: no words{where}"
    basis[untyped & fit.street_uses.astype(bool)] = "no type: none of these"
    basis[untyped & ~data.admitted(min_words)] = f"no type: under {min_words} words in a modality"
    basis[untyped & ~graph.has_line] = "no type: no line"
    basis[graph.left_out != ""] = "no type: " + graph.left_out[graph.left_out != ""]
    basis[list(fit.corrected)] = list(fit.corrected.values())
    return basis
