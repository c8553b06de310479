"""A fitted set of street types: what is saved, renamed and applied to other data."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from ..defaults import streets as defaults
from ..errors import GeoTopoError
from ..io.atomic import PathLike
from ..io.model_file import STREET_TYPES, prefixed, section, write_model
from ..themes.theme import Theme
from ..utils.arrays import top_indices


class Correction(NamedTuple):
    """A line or point as WKT in EPSG:4326, with the use or the type's name that it gives, or both."""

    geometry: str
    use: str
    name: str
    is_example: bool = False


@dataclass(frozen=True, eq=False)
class ModalityModel:
    """One modality's words. Both arrays have a row for each fitted component.

    `word_shares` is the paper's phi, and `mass` is how much of the modality each component holds.
    """

    name: str
    kind: str
    weight: float
    recipe: dict[str, Any]
    vocabulary: list[str]
    word_shares: np.ndarray
    mass: np.ndarray


@dataclass(frozen=True, eq=False)
class StreetModel:
    """Street types, numbered from 1 in the order of `names`.

    A type is one fitted component until the user merges some; `type_of` gives each component's
    type, from 0, and `uses` what each component is for.
    `options` and `parameters` are what the method needs to type new streets.
    The last `n_added` components were not fitted, and hold corrected streets alone.
    `sources` are the files that it was made from, which `save` never replaces.
    """

    method: str
    names: list[str]
    modalities: list[ModalityModel]
    type_of: np.ndarray
    options: dict[str, Any]
    parameters: dict[str, np.ndarray] = field(default_factory=dict)
    sources: Sequence[PathLike] = ()
    uses: Sequence[str] = ()
    themes: Sequence[Theme] = ()
    corrections: Sequence[Correction] = ()
    n_added: int = 0

    @property
    def n_types(self) -> int:
        return len(self.names)

    @property
    def first_components(self) -> np.ndarray:
        """Each type's first component. A merged type takes its use from that, as it takes its number."""
        return np.unique(self.type_of, return_index=True)[1]

    @property
    def type_uses(self) -> list[str]:
        return [self.uses[first] for first in self.first_components]

    def by_type(self, values: np.ndarray, components: np.ndarray | None = None) -> np.ndarray:
        """Add up columns into types. They belong to these `components`, by default to the first ones."""
        types = self.type_of[: values.shape[1]] if components is None else self.type_of[components]
        if np.array_equal(types, range(self.n_types)):
            return values
        return values @ np.eye(self.n_types, dtype=values.dtype)[types]

    def list_modalities(self) -> str:
        """The modalities and their kinds, for a message."""
        return ", ".join(f"{modality.name} ({modality.kind})" for modality in self.modalities)

    def word_profile(self, modality: ModalityModel) -> tuple[np.ndarray, np.ndarray]:
        """The share of each word in each type, and in the whole city."""
        mass = modality.mass + 1e-9
        # Combined LDA's rows sum to 1 only over all modalities together.
        shares = modality.word_shares / np.maximum(modality.word_shares.sum(axis=1, keepdims=True), 1e-300)
        totals = self.by_type(shares.T * mass).T
        return totals / self.by_type(mass[None]).T, totals.sum(axis=0) / mass.sum()

    def top_words(self, n: int = defaults.TOP_WORDS) -> dict[str, list[list[str]]]:
        """For each modality, the commonest words of each type."""
        return {m.name: top_words(self.word_profile(m)[0], m.vocabulary, n) for m in self.modalities}

    def distinctive_words(self, n: int = defaults.TOP_WORDS) -> dict[str, list[list[str]]]:
        """For each modality, the words that most set each type apart from the city."""
        return {m.name: top_words(self.distinctiveness(m), m.vocabulary, n) for m in self.modalities}

    def distinctiveness(self, modality: ModalityModel) -> np.ndarray:
        """Each word's term in the Kullback-Leibler divergence of a type's words from the city's."""
        shares, overall = self.word_profile(modality)
        return shares * np.log(shares / overall)

    def renamed(
        self, names: Mapping[int, str] | None = None, merge: Iterable[Iterable[int]] = ()
    ) -> "StreetModel":
        """The model with new `names` by type number, and with each group in `merge` made one type.

        A merged type takes the place of its lowest number, and the later types close up.
        """
        names, groups = names or {}, [list(group) for group in merge]
        for number in chain(names, *groups):
            check_type(number, self.n_types)
        leader = np.arange(self.n_types)
        for group in filter(None, groups):
            joined = leader[np.array(group) - 1]
            leader[np.isin(leader, joined)] = joined.min()
        leaders, new_type = np.unique(leader, return_inverse=True)
        new_names = [self.names[index] for index in leaders]
        for number, name in sorted(names.items(), reverse=True):
            if not name.strip():
                raise GeoTopoError(
                    f"The new name of type {number} is blank. Give a name, or leave the type out."
                )
            new_names[new_type[number - 1]] = name.strip()
        for name, count in Counter(filter(None, new_names)).items():
            if count > 1:
                raise GeoTopoError(
                    f"{count} types would be called '{name}'. Merge them, or give each its own name."
                )
        new_name = {old: new_names[new] for old, new in zip(self.names, new_type, strict=True) if old}
        corrections = [each._replace(name=new_name.get(each.name, each.name)) for each in self.corrections]
        return replace(self, names=new_names, type_of=new_type[self.type_of], corrections=corrections)

    def with_type(self, name: str, use: str) -> "StreetModel":
        """The model with one more type, for streets that a correction gives to it."""
        modalities = [
            replace(
                m, word_shares=np.vstack([m.word_shares, self.word_profile(m)[1]]), mass=np.append(m.mass, 0)
            )
            for m in self.modalities
        ]
        grown = replace(self, modalities=modalities, type_of=np.append(self.type_of, self.n_types))
        return replace(grown, names=[*self.names, name], uses=[*self.uses, use], n_added=self.n_added + 1)

    def save(self, path: PathLike) -> None:
        arrays = {"type_of": self.type_of, **prefixed("parameter_", self.parameters)}
        for index, modality in enumerate(self.modalities):
            arrays |= {f"word_shares_{index}": modality.word_shares, f"mass_{index}": modality.mass}
        described = [
            {key: getattr(modality, key) for key in ("name", "kind", "weight", "recipe", "vocabulary")}
            for modality in self.modalities
        ]
        meta = {
            "method": self.method,
            "names": self.names,
            "uses": list(self.uses),
            "themes": list(map(asdict, self.themes)),
            "corrections": [correction._asdict() for correction in self.corrections],
            "n_added": self.n_added,
            "options": self.options,
            "modalities": described,
        }
        write_model(path, STREET_TYPES, meta, arrays, inputs=self.sources)

    @classmethod
    def from_stored(cls, meta: dict[str, Any], arrays: Mapping[str, np.ndarray]) -> "StreetModel":
        modalities = [
            ModalityModel(
                **described, word_shares=arrays[f"word_shares_{index}"], mass=arrays[f"mass_{index}"]
            )
            for index, described in enumerate(meta["modalities"])
        ]
        model = cls(
            meta["method"],
            meta["names"],
            modalities,
            arrays["type_of"],
            meta["options"],
            section("parameter_", arrays),
            uses=meta.get("uses") or ["unknown"] * len(arrays["type_of"]),
            themes=list(map(Theme.from_stored, meta.get("themes", ()))),
            corrections=[Correction(**each) for each in meta.get("corrections", ())],
            n_added=meta.get("n_added", 0),
        )
        # The samplers do not check bounds.
        if (
            model.method not in defaults.METHODS
            or not 0 <= model.n_added < len(model.type_of)
            or set(model.type_of.tolist()) != set(range(model.n_types))
            or any(m.word_shares.shape != (len(model.type_of), len(m.vocabulary)) for m in modalities)
        ):
            raise ValueError("its types and words do not agree")
        return model


def check_type(number: int, n_types: int) -> None:
    if number not in range(1, n_types + 1):
        raise GeoTopoError(f"There is no type {number!r}. The types are numbered 1 to {n_types}.")


def top_words(scores: np.ndarray, vocabulary: list[str], n: int) -> list[list[str]]:
    """For each row of `scores`, its `n` words of highest positive score."""
    return [[vocabulary[w] for w in top_indices(row, n) if row[w] > 0] for row in scores]
