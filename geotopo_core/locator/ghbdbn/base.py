"""The base class of GH-BDBN and its flat variant: train, run and store the deep belief network."""

from abc import abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass, fields
from typing import Any, ClassVar

import numpy as np
from scipy import sparse

from ...defaults import ghbdbn as defaults
from ...defaults.locator import N_NEIGHBOURS
from ...defaults.photos import DEVICES
from ...errors import GeoTopoError
from ...io.atomic import PathLike, atomic_path
from ...io.model_file import prefixed, section
from ...progress import QUIET, Progress
from ...utils.options import check_choice
from ..collection import Collection
from ..method import Method, Stored, pack, unpack
from .belief_network import BeliefNetwork, Device, Inputs, pretrain
from .onnx_export import session_for, to_onnx
from .rbm import RBM
from .tag_codes import TagCodes, learn_tag_codes

_PHOTOS_PER_RUN = 1024


@dataclass(frozen=True, eq=False)
class InputReader:
    """`read` returns the network's inputs for rows of a collection. `has` marks each modality's photos."""

    read: Callable[[np.ndarray], Inputs]
    has: dict[str, np.ndarray]

    @property
    def informed(self) -> np.ndarray:
        return np.any(list(self.has.values()), axis=0)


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

    def codes(self, photos: Collection, progress: Progress = QUIET) -> np.ndarray:
        """Return each photo's joint code (eq. 1)."""
        codes = np.empty((len(photos), len(self.belief_network_.joint.hidden_bias)), np.float32)
        for rows, code, _ in self._run(self._reader(photos), progress):
            codes[rows] = code
        return codes

    def top_words(self, photos: Collection, progress: Progress = QUIET) -> sparse.csr_matrix:
        """Return each photo's expected counts of top-layer words (eq. 2), rounded to M words in all."""
        reader, n_draws = self._reader(photos), self.belief_network_.top.n_draws
        parts = [sparse.csr_matrix((0, len(self.belief_network_.top.hidden_bias)), dtype=np.int32)]
        informed = reader.informed
        for rows, _, probabilities in self._run(reader, progress):
            ends = np.rint(np.cumsum(probabilities, axis=1) * n_draws).astype(np.int32)
            parts.append(sparse.csr_matrix(np.diff(ends, axis=1, prepend=np.int32(0)) * informed[rows, None]))
        return sparse.vstack(parts, format="csr")

    def export_onnx(self, path: PathLike) -> None:
        with atomic_path(path) as draft:
            draft.write_bytes(to_onnx(self.belief_network_))

    def fit_belief_network(self, photos: Collection, progress: Progress = QUIET) -> None:
        """Fit the tag codes and pretrain the network, after which `codes` and `top_words` work."""
        self._check()
        rng = np.random.default_rng(self.random_state)
        sizes = self._sizes(photos)
        coding, pretraining = progress.stages("Coding the tags", "Training the layers")
        self.tag_codes_ = learn_tag_codes(photos, sizes.atoms, self.word_vectors, rng, coding)
        widths = {"visual": photos.visual.shape[1], "tags": self.tag_codes_.codes.shape[1]}
        reader = self._reader(photos, widths)
        rows_with = {name: np.flatnonzero(has) for name, has in reader.has.items()}
        found = {name: len(rows) for name, rows in rows_with.items()}
        rows_with = {name: rows for name, rows in rows_with.items() if len(rows) >= defaults.MIN_PHOTOS}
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

    def to_stored(self) -> Stored:
        meta, arrays = pack(vars(self.tag_codes_))
        layers = self.belief_network_.layers()
        for index, layer in enumerate(layers):
            arrays |= prefixed(f"layer{index}.", layer.arrays())
        settings = [
            {
                field.name: getattr(layer, field.name)
                for field in fields(layer)
                if field.name not in layer.arrays()
            }
            for layer in layers
        ]
        stacks = [[name, len(stack)] for name, stack in self.belief_network_.stacks.items()]
        return meta | {"stacks": stacks, "layers": settings}, arrays

    def restore(self, meta: dict[str, Any], arrays: dict[str, np.ndarray]) -> None:
        codes = unpack(meta, arrays)["codes"]
        if codes.shape[0] != len(meta["vocabulary"]):
            raise ValueError("its tags and their codes differ in number")
        self.tag_codes_ = TagCodes(meta["vocabulary"], codes)
        layers = (RBM(**section(f"layer{index}.", arrays), **own) for index, own in enumerate(meta["layers"]))
        stacks = {name: [next(layers) for _ in range(depth)] for name, depth in meta["stacks"]}
        self.belief_network_ = BeliefNetwork(stacks, *layers)
        # Layers that do not fit together fail here, and not at some later prediction.
        self.belief_network_.run(self._reader(Collection.of(tags=[[]])).read(np.arange(1)))

    @abstractmethod
    def _fit_regions(self, photos: Collection, progress: Progress) -> None:
        """Fit the regions and their index, without changing the network."""

    def _n_held_out_authors(self, photos: Collection) -> int:
        """Each fold trains a new network, so a large collection gets one fold."""
        return defaults.MIN_HELD_OUT_AUTHORS if len(photos) <= defaults.REFIT_FULLY_UP_TO else 1

    def _check(self) -> None:
        check_choice("preset", self.preset, defaults.PRESETS)
        check_choice("device", self.device, DEVICES)

    def _sizes(self, photos: Collection) -> defaults.Sizes:
        return defaults.PAPER_SIZES if self.preset == "paper" else defaults.sizes_for(len(photos))

    def _reader(self, photos: Collection, widths: dict[str, int] | None = None) -> InputReader:
        widths = widths or {
            name: len(stack[0].weights) for name, stack in self.belief_network_.stacks.items()
        }
        tags = photos.tags_in(self.tag_codes_.vocabulary)
        has = {"visual": photos.has_visual, "tags": np.diff(tags.indptr) > 0}

        def values(name: str, rows: np.ndarray) -> np.ndarray:
            if name == "tags":
                return self.tag_codes_.pooled(tags[rows])
            return (
                photos.visual[rows] if photos.visual.size else np.zeros((len(rows), widths[name]), np.float32)
            )

        def read(rows: np.ndarray) -> Inputs:
            return {name: (values(name, rows), has[name][rows, None].astype(np.float32)) for name in widths}

        return InputReader(read, {name: has[name] for name in widths})

    def _run(
        self, reader: InputReader, progress: Progress
    ) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
        """Yield rows, joint codes and word probabilities, a block at a time, through ONNX Runtime."""
        session, n = session_for(self.belief_network_, self.device), len(reader.informed)
        if session.fallback:
            progress.warn(session.fallback)
        for block in progress.slices(n, _PHOTOS_PER_RUN):
            rows = np.arange(block.start, block.stop)
            feeds: dict[str, np.ndarray] = {}
            for name, (values, has) in reader.read(rows).items():
                feeds |= {name: values, f"has_{name}": has}
            code, probabilities = session.run(feeds)
            yield rows, code, probabilities
