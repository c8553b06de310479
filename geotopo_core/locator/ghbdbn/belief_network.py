"""The bi-modal deep belief network: a stack per modality, the joint layer and the softmax top layer."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from types import ModuleType
from typing import Any

import numpy as np

from ...defaults import ghbdbn as defaults
from ...errors import GeoTopoError
from ...progress import Progress
from .rbm import RBM, Array, ContrastiveDivergence

# For each modality, its values and a column that is 1 where a photo has it and 0 where it does not.
Inputs = dict[str, tuple[Array, Array]]

# The photos from which a layer is initialised.
_SAMPLE = 4096
# Visual inputs are scaled so that no standardised value exceeds this.
_MAX_DEVIATIONS = 50


@dataclass(frozen=True)
class Device:
    """The array library that trains the network: numpy, or CuPy on a GPU."""

    xp: ModuleType = np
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
        return cls(cupy, cupy.asnumpy)

    def put(self, inputs: Inputs) -> Inputs:
        return {
            name: (self.xp.asarray(values), self.xp.asarray(has)) for name, (values, has) in inputs.items()
        }

    def generator(self, rng: np.random.Generator) -> Any:
        return self.xp.random.default_rng(int(rng.integers(2**63)))


@dataclass(eq=False)
class BeliefNetwork:
    stacks: dict[str, list[RBM]]
    joint: RBM
    top: RBM

    def layers(self) -> list[RBM]:
        return [*(layer for stack in self.stacks.values() for layer in stack), self.joint, self.top]

    def moved(self, convert: Callable[[Array], Array]) -> "BeliefNetwork":
        """Return a copy with `convert` applied to each array, as between the host and a GPU."""
        stacks = {name: [layer.moved(convert) for layer in stack] for name, stack in self.stacks.items()}
        return BeliefNetwork(stacks, self.joint.moved(convert), self.top.moved(convert))

    def run(
        self, inputs: Inputs, xp: Any = np, layer_inputs: dict[RBM, Array] | None = None
    ) -> tuple[Array, Array]:
        """Return the joint code (eq. 1) and the top layer's word probabilities (eq. 2).

        `layer_inputs` receives each layer's centred input.
        """
        joined, known = _concatenate_stacks(self.stacks, inputs, xp, layer_inputs)
        # A missing modality is imputed by its mean, which is zero once centred.
        centred = self.joint.centre(joined, xp) * known
        if layer_inputs is not None:
            layer_inputs[self.joint] = centred
        code = self.joint.up(centred, xp)
        return code, _forward([self.top], code, xp, layer_inputs)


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
    xp, stacks = device.xp, {name: list[RBM]() for name in rows_with}
    widths = {name: getattr(sizes, name) for name in stacks}
    count = sum(map(len, widths.values())) + 2
    steps = (progress.step(index, count) for index in range(count))

    for name, stack in stacks.items():

        def read_input(rows: np.ndarray, name: str = name) -> tuple[Array, None]:
            return _forward(stacks[name], xp.asarray(read(rows)[name][0]), xp), None

        for width in widths[name]:
            stack.append(
                _train_layer(
                    read_input, rows_with[name], width, "binary" if stack else name, device, rng, next(steps)
                )
            )

    def joined(rows: np.ndarray) -> tuple[Array, Array]:
        return _concatenate_stacks(stacks, device.put(read(rows)), xp)

    def code(rows: np.ndarray) -> tuple[Array, None]:
        values, known = joined(rows)
        return joint.up(joint.centre(values, xp) * known, xp), None

    rows = np.unique(np.concatenate(list(rows_with.values())))
    joint = _train_layer(joined, rows, sizes.joint, "binary", device, rng, next(steps))
    return BeliefNetwork(
        stacks, joint, _train_layer(code, rows, sizes.words, "softmax", device, rng, next(steps))
    )


def batches(rows: np.ndarray, count: int, rng: np.random.Generator) -> Iterator[np.ndarray]:
    """Yield `count` batches of rows, reshuffling after each epoch."""
    remaining = rows[:0]
    for _ in range(count):
        if len(remaining) < defaults.BATCH:
            remaining = rng.permutation(rows)
        yield remaining[: defaults.BATCH]
        remaining = remaining[defaults.BATCH :]


def _forward(stack: list[RBM], values: Array, xp: Any, layer_inputs: dict[RBM, Array] | None = None) -> Array:
    for layer in stack:
        centred = layer.centre(values, xp)
        if layer_inputs is not None:
            layer_inputs[layer] = centred
        values = layer.up(centred, xp)
    return values


def _concatenate_stacks(
    stacks: dict[str, list[RBM]], inputs: Inputs, xp: Any, layer_inputs: dict[RBM, Array] | None = None
) -> tuple[Array, Array]:
    tops = [_forward(stack, inputs[name][0], xp, layer_inputs) for name, stack in stacks.items()]
    known = [xp.broadcast_to(inputs[name][1], top.shape) for name, top in zip(stacks, tops, strict=True)]
    return xp.concatenate(tops, axis=1), xp.concatenate(known, axis=1)


def _train_layer(
    read_input: Callable[[np.ndarray], tuple[Array, Array | None]],
    rows: np.ndarray,
    width: int,
    kind: str,
    device: Device,
    rng: np.random.Generator,
    progress: Progress,
) -> RBM:
    xp, draws = device.xp, device.generator(rng)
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
    layer, rate = _initial_layer(sample, spread, width, kind)
    layer = layer.moved(xp.asarray)
    divergence = ContrastiveDivergence(layer, min(len(rows), defaults.BATCH), draws, xp)
    count = max(defaults.MIN_STEPS, round(defaults.EPOCHS * len(rows) / defaults.BATCH))
    for step, batch in enumerate(batches(rows, count, rng)):
        values, known = read_input(batch)
        divergence.step(values, rate * min(1, 2 * (1 - step / count)), known)
        progress(step / count)
    return layer


def _initial_layer(
    sample: np.ma.MaskedArray, spread: np.ndarray | None, width: int, kind: str
) -> tuple[RBM, float]:
    """Return a layer whose hidden units are initialised from single photos, and its learning rate.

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
    # The more hidden activity feeds a reconstruction, the smaller a stable step is.
    rate = defaults.RATES[kind] * (1 / n_draws**2 if n_draws else min(1, 320 / width))
    return layer.moved(lambda values: np.ascontiguousarray(values, np.float32)), rate
