"""The bi-modal deep belief network: a stack per modality, the joint layer and the softmax top layer."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from ...defaults import ghbdbn as defaults
from ...errors import GeoTopoError
from ...progress import Progress
from .rbm import RBM, Array

# Each modality's values, such as "tags", and its flag "has_tags": a column that is 0 where a photo has none.
Inputs = dict[str, Array]

# The photos from which a layer is initialised.
_SAMPLE = 4096
# Visual inputs are scaled so that no standardised value exceeds this.
_MAX_DEVIATIONS = 50


class Device(NamedTuple):
    """Copies arrays to where the network is trained, and back: numpy, or CuPy on a GPU."""

    put: Callable[[np.ndarray], Array] = np.asarray
    to_host: Callable[[Array], np.ndarray] = np.asarray

    @classmethod
    def named(cls, name: str) -> "Device":
        if name == "cpu":
            return cls()
        try:
            import cupy

            cupy.cuda.runtime.getDevice()
        except (ImportError, RuntimeError) as error:
            if name == "auto":
                return cls()
            raise GeoTopoError(
                f"Training on a GPU needs CuPy and a CUDA device ({error}). Install CuPy, or choose the CPU."
            ) from None
        return cls(cupy.asarray, cupy.asnumpy)


@dataclass(eq=False)
class BeliefNetwork:
    """The trained layers: a stack for each modality, the `joint` layer over those, and the softmax `top`."""

    stacks: dict[str, list[RBM]]
    joint: RBM
    top: RBM

    def layers(self) -> list[RBM]:
        return [*(layer for stack in self.stacks.values() for layer in stack), self.joint, self.top]

    def moved(self, convert: Callable[[Array], Array]) -> "BeliefNetwork":
        """Return a copy with `convert` applied to each array, as between the host and a GPU."""
        stacks = {name: [layer.moved(convert) for layer in stack] for name, stack in self.stacks.items()}
        return BeliefNetwork(stacks, self.joint.moved(convert), self.top.moved(convert))

    def run(self, inputs: Inputs, layer_inputs: dict[RBM, Array]) -> tuple[Array, Array]:
        """Return the joint code (eq. 1) and word probabilities (eq. 2). Record each layer's centred input."""
        code = _forward([self.joint], *_concatenate_stacks(self.stacks, inputs, layer_inputs), layer_inputs)
        return code, _forward([self.top], code, None, layer_inputs)


def pretrain(
    read: Callable[[np.ndarray], Inputs],
    rows_with: dict[str, np.ndarray],
    sizes: defaults.Sizes,
    device: Device,
    rng: np.random.Generator,
    progress: Progress,
) -> BeliefNetwork:
    """Greedy layer-wise training. `read` gives any rows' inputs, and `rows_with` each modality's rows.

    Each batch passes through the finished layers anew, so memory does not grow with the collection.
    """
    stacks, above = {name: list[RBM]() for name in rows_with}, list[RBM]()

    def stack_output(name: str, rows: np.ndarray) -> tuple[Array, None]:
        return _forward(stacks[name], device.put(read(rows)[name]), None, {}), None

    def joined_output(rows: np.ndarray) -> tuple[Array, Array | None]:
        inputs = {name: device.put(values) for name, values in read(rows).items()}
        values, known = _concatenate_stacks(stacks, inputs, {})
        return (_forward(above, values, known, {}), None) if above else (values, known)

    plan: list[tuple] = [
        (stack, partial(stack_output, name), rows_with[name], width, "binary" if depth else name)
        for name, stack in stacks.items()
        for depth, width in enumerate(getattr(sizes, name))
    ]
    rows = np.unique(np.concatenate(list(rows_with.values())))
    plan += [
        (above, joined_output, rows, *layer) for layer in ((sizes.joint, "binary"), (sizes.words, "softmax"))
    ]
    for (stack, read_input, rows, width, kind), step in progress.steps(plan):
        stack.append(_train_layer(read_input, rows, width, kind, device, rng, step))
    return BeliefNetwork(stacks, *above)


def batches(rows: np.ndarray, count: int, rng: np.random.Generator) -> Iterator[np.ndarray]:
    """Yield `count` batches of rows, reshuffling after each epoch."""
    remaining = rows[:0]
    for _ in range(count):
        if len(remaining) < defaults.BATCH:
            remaining = rng.permutation(rows)
        yield remaining[: defaults.BATCH]
        remaining = remaining[defaults.BATCH :]


def _forward(stack: list[RBM], values: Array, known: Array | None, layer_inputs: dict[RBM, Array]) -> Array:
    for layer in stack:
        # A missing modality is imputed by its mean, which is zero once centred.
        layer_inputs[layer] = layer.centre(values) if known is None else layer.centre(values) * known
        values = layer.up(layer_inputs[layer])
    return values


def _concatenate_stacks(
    stacks: dict[str, list[RBM]], inputs: Inputs, layer_inputs: dict[RBM, Array]
) -> tuple[Array, Array]:
    """Return the stacks' outputs side by side, and which of them are known."""
    tops = {name: _forward(stack, inputs[name], None, layer_inputs) for name, stack in stacks.items()}
    known = [np.broadcast_to(inputs[f"has_{name}"], top.shape) for name, top in tops.items()]
    return np.concatenate(list(tops.values()), axis=1), np.concatenate(known, axis=1)


def _train_layer(
    read_input: Callable[[np.ndarray], tuple[Array, Array | None]],
    rows: np.ndarray,
    width: int,
    kind: str,
    device: Device,
    rng: np.random.Generator,
    progress: Progress,
) -> RBM:
    """Train one RBM of `width` hidden units by contrastive divergence, on the outputs of those below."""
    draws = np.random.default_rng(int(rng.integers(2**63)))
    values, known = read_input(rng.choice(rows, _SAMPLE))
    sample = np.ma.array(device.to_host(values), mask=known is not None and device.to_host(known) == 0)
    spread = None
    if kind == "visual":
        # Columns that users bring have any units, and may hold a no-data value that the sample missed.
        spread, mean = sample.data.std(axis=0, dtype=float), sample.data.mean(axis=0, dtype=float)
        for start in range(0, len(rows), _SAMPLE):
            values = device.to_host(read_input(rows[start : start + _SAMPLE])[0])
            reach = np.maximum(values.max(axis=0) - mean, mean - values.min(axis=0))
            spread = np.maximum(spread, reach / _MAX_DEVIATIONS)
            progress.check()
    elif kind == "tags":
        spread = np.sqrt(sample.data.var(axis=0, dtype=float).mean())
    layer = _initial_layer(sample, spread, width, kind).moved(device.put)
    # The more hidden activity feeds a reconstruction, the smaller a stable step is.
    rate = defaults.RATES[kind] * (1 / layer.n_draws**2 if layer.n_draws else min(1, 320 / width))
    count = max(defaults.MIN_STEPS, round(defaults.EPOCHS * len(rows) / defaults.BATCH))
    for step, batch in enumerate(batches(rows, count, rng)):
        values, known = read_input(batch)
        layer.learn(values, rate * min(1, 2 * (1 - step / count)), draws, known)
        progress(step / count)
    return layer


def _initial_layer(sample: np.ma.MaskedArray, spread: np.ndarray | None, width: int, kind: str) -> RBM:
    """Return a layer whose hidden units are initialised from single photos.

    `spread` is the standard deviation of Gaussian inputs, and None for binary ones.
    """
    gaussian = spread is not None
    mean = sample.mean(axis=0, dtype=float).filled(0.5)
    centred = (sample - mean.astype(np.float32)).filled(0)
    scale = np.ones(len(mean))
    if spread is not None:
        scale = np.divide(1, spread, out=0 * scale, where=spread > 1e-6 * np.abs(mean))
        centred *= scale.astype(np.float32)
    weights = centred[:width].T / (np.linalg.norm(centred[:width], axis=1) + 1e-6)
    inputs = centred @ weights
    weights /= inputs.std() + 1e-6
    inputs /= inputs.std() + 1e-6
    activity = defaults.ACTIVITY
    n_draws = defaults.N_DRAWS if kind == "softmax" else 0
    odds = np.clip(mean, 1e-4, 1 - 1e-4)
    layer = RBM(
        weights,
        mean,
        scale,
        visible_bias=0 * mean if gaussian else np.log(odds / (1 - odds)),
        hidden_bias=np.zeros(width) if n_draws else -np.quantile(inputs, 1 - activity, axis=0) - 1,
        hidden_mean=n_draws / width if n_draws else activity,
        gaussian=gaussian,
        n_draws=n_draws,
    )
    return layer.moved(lambda values: np.ascontiguousarray(values, np.float32))
