"""How a long job reports its progress, logs and is cancelled."""

import logging
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field, replace
from typing import TypeVar

Item = TypeVar("Item")

_logger = logging.getLogger("geotopo")


@dataclass(frozen=True, repr=False)
class Progress:
    """The bar, the log and the cancel button of a job. Every long function takes one as `progress`.

    The job calls it with its finished fraction, at least once a second.

    Parameters
    ----------
    update : callable, optional
        Receives the finished fraction of the whole run. It stops the job by raising `Cancelled`.
    log, warn : callable, optional
        Receive sentences for the user. By default those go to the logger "geotopo".
    announce : callable, optional
        Receives the name of each stage as it begins, such as "Reading the streets".

    Examples
    --------
    >>> progress = gt.Progress(update=lambda fraction: print(f"{fraction:.0%}"), announce=print)
    >>> reading, fitting = progress.stages("Reading the layers", "Fitting the types")
    >>> fitting(0.5)
    Fitting the types
    75%
    """

    update: Callable[[float], object] = lambda fraction: None
    log: Callable[[str], object] = _logger.info
    warn: Callable[[str], object] = _logger.warning
    announce: Callable[[str], object] = _logger.debug
    _fraction: list[float] = field(default_factory=lambda: [0.0], init=False, compare=False)

    def __repr__(self) -> str:
        return "Progress()"

    def __call__(self, fraction: float) -> None:
        self._fraction[0] = fraction
        self.update(fraction)

    def check(self) -> None:
        """Let the user cancel here, without moving the bar."""
        self(self._fraction[0])

    def stages(self, *names: str) -> list["Progress"]:
        """Divide this job into named stages, each with an equal part of the bar.

        A stage is announced when it first reports. Stages within a stage are not announced.
        """
        return [self._stage(name, self.step(index, len(names))) for index, name in enumerate(names)]

    def _stage(self, name: str, step: "Progress") -> "Progress":
        unannounced = [name]

        def update(fraction: float) -> None:
            if unannounced:
                self.announce(unannounced.pop())
            step(fraction)

        return replace(self, update=update, announce=_logger.debug)

    def step(self, index: int, count: int) -> "Progress":
        """The progress of one of `count` equal steps."""
        return replace(self, update=lambda fraction: self((index + fraction) / count))

    def steps(self, items: Collection[Item]) -> Iterator[tuple[Item, "Progress"]]:
        """Each item, with the channel for its equal part of this job."""
        return ((item, self.step(index, len(items))) for index, item in enumerate(items))

    def each(self, items: Collection[Item], every: int = 1) -> Iterator[Item]:
        """The items, with a report before one in `every`."""
        for index, item in enumerate(items):
            if index % every == 0:
                self(index / len(items))
            yield item

    def slices(self, count: int, size: int) -> Iterator[slice]:
        """`count` rows in blocks of `size`, with a report before each."""
        return (slice(start, min(start + size, count)) for start in self.each(range(0, count, size)))

    def paused(self) -> "Progress":
        """The progress of a short step that can log and be cancelled, but does not move the bar."""
        return replace(self, update=lambda _: self.check(), announce=_logger.debug)

    def muted(self) -> "Progress":
        """The same bar and cancelling without the log, for steps that are repeated many times."""
        return replace(self, update=self, log=_logger.debug, announce=_logger.debug)


QUIET = Progress()
