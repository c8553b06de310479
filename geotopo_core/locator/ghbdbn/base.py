"""The base class of GH-BDBN and its flat variant: train, run and store the deep belief network."""

from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from scipy import sparse

from ...defaults import ghbdbn as defaults
from ...defaults.locator import N_NEIGHBOURS
from ...defaults.photos import DEVICES
from ...errors import GeoTopoError
from ...geodesy import sphere
from ...io.atomic import PathLike, atomic_path
from ...io.model_file import prefixed, section
from ...photos.session import open_session
from ...progress import QUIET, Progress
from ...utils.options import check_choice
from ..collection import Collection
from ..method import Estimate, Method
from ..neighbours import weighted_place
from .belief_network import BeliefNetwork, Device, Inputs, pretrain
from .onnx_export import to_onnx
from .rbm import RBM
from .region_search import RegionIndex, largest_shares, similar_in_regions
from .tag_codes import TagCodes, learn_tag_codes

_PHOTOS_PER_RUN = 1024
# Photos without evidence go to the medoid of this many training photos.
_MEDOID_SAMPLE = 300


class InputReader:
    """Reads a collection as the network's inputs. `widths` names its modalities. `has` marks their photos."""

    def __init__(self, photos: Collection, tag_codes: TagCodes, widths: dict[str, int]) -> None:
        self._tag_codes, self._tags = tag_codes, photos.tags_in(tag_codes.vocabulary)
        blank = np.broadcast_to(np.float32(0), (len(photos), widths.get("visual", 0)))
        self._visual = photos.visual if photos.visual.size else blank
        has = {"visual": photos.has_visual, "tags": np.diff(self._tags.indptr) > 0}
        self.has = {name: has[name] for name in widths}
        self.informed = np.any(list(self.has.values()), axis=0)

    def read(self, rows: np.ndarray | slice) -> Inputs:
        return {f"has_{name}": has[rows, None].astype(np.float32) for name, has in self.has.items()} | {
            name: self._tag_codes.pooled(self._tags[rows]) if name == "tags" else self._visual[rows]
            for name in self.has
        }


@dataclass(eq=False)
class BeliefNetworkMethod(Method):
    """A method that stands on the deep belief network. `PhotoLocator` describes the options."""

    n_neighbours: int = N_NEIGHBOURS
    word_vectors: str | None = None
    preset: str = "auto"
    device: str = "auto"

    n_folds: ClassVar[int] = 10

    def refit(self, photos: Collection, progress: Progress) -> None:
        progress.log(f"The test on held-out authors is done. Learning from all {len(photos):,} photos.")
        (self.fit if len(photos) <= defaults.REFIT_FULLY_UP_TO else self._fit_regions)(photos, progress)

    def predict(self, photos: Collection, progress: Progress) -> Estimate:
        reader, index, n = self._reader(photos), self.index_, len(photos)
        members = np.argsort(index.regions, kind="stable")
        by_region, log_probabilities = index.regions[members], np.zeros(n)
        neighbours, similarities = np.full((n, self.n_neighbours), -1), np.zeros((n, self.n_neighbours))
        for rows, code, probabilities in self._run(reader, progress):
            log_odds, regions, shares = self._classify(code, probabilities)
            log_probabilities[rows] = -np.log(np.exp(log_odds - log_odds.max(axis=1)[:, None]).sum(axis=1))
            bounds = np.searchsorted(by_region, regions[:, None] + [0, 1])
            found = similar_in_regions(index, members, bounds, shares, self.n_neighbours)
            neighbours[rows], similarities[rows] = found
        lonlat, spread = weighted_place(index.lonlat, neighbours, similarities)
        sample = index.lonlat[:: -(-len(index.lonlat) // _MEDOID_SAMPLE)]
        lonlat[~reader.informed] = sample[sphere.great_circle_m(sample, sample[:, None]).sum(axis=1).argmin()]
        uncertainty = np.log1p(spread), log_probabilities, similarities[:, 0]
        return Estimate.of(lonlat, reader.informed, neighbours, *uncertainty)

    def top_words(self, photos: Collection, progress: Progress = QUIET) -> sparse.csr_matrix:
        """Return each photo's expected counts of top-layer words (eq. 2), rounded to M words in all."""
        reader, n_draws = self._reader(photos), self.belief_network_.top.n_draws
        parts = [sparse.csr_matrix((0, len(self.belief_network_.top.hidden_bias)), dtype=np.int32)]
        for rows, _, probabilities in self._run(reader, progress):
            ends = np.rint(np.cumsum(probabilities, axis=1) * n_draws).astype(np.int32)
            counts = np.diff(ends, axis=1, prepend=np.int32(0))
            parts.append(sparse.csr_matrix(counts * reader.informed[rows, None]))
        return sparse.vstack(parts, format="csr")

    def export_onnx(self, path: PathLike) -> None:
        with atomic_path(path) as draft:
            draft.write_bytes(to_onnx(self.belief_network_))

    def fit_belief_network(self, photos: Collection, progress: Progress = QUIET) -> None:
        """Fit the tag codes and pretrain the network, after which `top_words` works."""
        check_choice("preset", self.preset, defaults.PRESETS)
        check_choice("device", self.device, DEVICES)
        rng = np.random.default_rng(self.random_state)
        sizes = self._sizes(photos)
        coding, pretraining = progress.stages("Coding the tags", "Training the layers")
        self.tag_codes_ = learn_tag_codes(photos, sizes.atoms, self.word_vectors, rng, coding)
        widths = {"visual": photos.visual.shape[1], "tags": self.tag_codes_.codes.shape[1]}
        reader = InputReader(photos, self.tag_codes_, widths)
        found = {name: np.count_nonzero(has) for name, has in reader.has.items()}
        enough = [name for name in found if found[name] >= defaults.MIN_PHOTOS]
        rows_with = {name: np.flatnonzero(reader.has[name]) for name in enough}
        if not rows_with:
            raise GeoTopoError(
                f"The collection is too small to learn from: of {len(photos)} training photos, "
                f"{found['tags']} have usable tags and {found['visual']} have visual vectors, and the "
                f"network needs {defaults.MIN_PHOTOS} of either. Stop words and tags on over "
                f"{defaults.MAX_TAG_SHARE:.0%} of the photos do not count. "
                "Add photos, or choose the default method."
            )
        for name in found.keys() - rows_with.keys():
            if found[name]:
                progress.warn(
                    f"Only {found[name]} photos have usable {name} input, so the network ignores it."
                )
        if blank := np.count_nonzero(~reader.informed):
            progress.log(f"{blank:,} photos have no usable tag and no vector, and count by location alone.")
        device = Device.named(self.device)
        trained = pretrain(reader.read, rows_with, sizes, device, rng, pretraining)
        self.belief_network_ = trained.moved(device.to_host)

    def state(self) -> dict[str, Any]:
        state = vars(self.tag_codes_) | prefixed("index.", self.index_._asdict())
        layers = self.belief_network_.layers()
        for index, layer in enumerate(layers):
            state |= prefixed(f"layer{index}.", layer.arrays())
        settings = [
            {key: vars(layer)[key] for key in vars(layer) if key not in layer.arrays()} for layer in layers
        ]
        stacks = [[name, len(stack)] for name, stack in self.belief_network_.stacks.items()]
        return state | {"stacks": stacks, "layers": settings}

    def restore(self, state: dict[str, Any]) -> None:
        self.tag_codes_ = TagCodes(state["vocabulary"], state["codes"])
        self.index_ = RegionIndex(**section("index.", state))
        layers = (RBM(**section(f"layer{at}.", state), **own) for at, own in enumerate(state["layers"]))
        stacks = {name: [next(layers) for _ in range(depth)] for name, depth in state["stacks"]}
        self.belief_network_ = BeliefNetwork(stacks, *layers)
        if state["codes"].shape[0] != len(state["vocabulary"]):
            raise ValueError("its tags and their codes differ in number")
        # Parts that do not fit together fail here, and not at some later prediction.
        outputs = self.belief_network_.run(self._reader(Collection.of(tags=[[]])).read(np.arange(1)), {})
        self.index_.check(self._classify(*outputs)[2].shape[1])

    @abstractmethod
    def _fit_regions(self, photos: Collection, progress: Progress) -> None:
        """Fit the regions and their index, without changing the network."""

    @abstractmethod
    def _classify(self, code: np.ndarray, probabilities: np.ndarray) -> tuple[np.ndarray, ...]:
        """Return the log odds of all regions, each photo's best region, and its `_shares` there."""

    def _shares(self, probabilities: np.ndarray, regions: np.ndarray) -> np.ndarray:
        """Return the distributions by which photos of these regions are compared."""
        return probabilities

    def _index(self, photos: Collection, regions: np.ndarray, progress: Progress) -> None:
        reader = self._reader(photos)
        blocks = [
            largest_shares(self._shares(probabilities, regions[rows]) * reader.informed[rows, None])
            for rows, _, probabilities in self._run(reader, progress)
        ]
        self.index_ = RegionIndex(photos.lonlat, regions, *map(np.concatenate, zip(*blocks, strict=True)))

    def _n_held_out_authors(self, photos: Collection) -> int:
        """Each fold trains a new network, so a large collection gets one fold."""
        return defaults.MIN_HELD_OUT_AUTHORS if len(photos) <= defaults.REFIT_FULLY_UP_TO else 1

    def _sizes(self, photos: Collection) -> defaults.Sizes:
        return defaults.PAPER_SIZES if self.preset == "paper" else defaults.sizes_for(len(photos))

    def _reader(self, photos: Collection) -> InputReader:
        widths = {name: len(stack[0].weights) for name, stack in self.belief_network_.stacks.items()}
        return InputReader(photos, self.tag_codes_, widths)

    def _run(self, reader: InputReader, progress: Progress) -> Iterator[tuple[slice, Any, Any]]:
        """Yield rows, joint codes and word probabilities, a block at a time, through ONNX Runtime."""
        session = open_session(to_onnx(self.belief_network_), self.device)
        if session.fallback:
            progress.warn(session.fallback)
        for rows in progress.slices(len(reader.informed), _PHOTOS_PER_RUN):
            code, probabilities = session.run(reader.read(rows))
            yield rows, code, probabilities
