"""The one channel through which a long job reports, and through which it is cancelled."""

import logging
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, replace
from typing import TypeVar

Item = TypeVar("Item")

_logger = logging.getLogger("geotopo")


@dataclass(frozen=True)
class Progress:
    """The bar, the log and the cancel button of a job. Every long function takes one as `progress`.

    The job calls it with its finished fraction, at least once a second.

    Parameters
    ----------
    update : callable, optional
        Receives the finished fraction of the whole run. It stops the job by raising `Cancelled`.
    log, warn : callable, optional
        Receive sentences for the user. By default those go to the logger "geotopo".

    Examples
    --------
    >>> progress = gt.Progress(update=lambda fraction: print(f"{fraction:.0%}"), log=print)
    >>> progress.part(0.5, 1)(0.5)
    75%
    """

    update: Callable[[float], object] = lambda fraction: None
    log: Callable[[str], object] = _logger.info
    warn: Callable[[str], object] = _logger.warning

    def __call__(self, fraction: float) -> None:
        self.update(fraction)

    def part(self, start: float, stop: float) -> "Progress":
        """The channel for a step that fills this job from `start` to `stop`."""
        return replace(self, update=lambda fraction: self.update(start + fraction * (stop - start)))

    def step(self, index: int, count: int) -> "Progress":
        """The channel for one of `count` equal steps."""
        return self.part(index / count, (index + 1) / count)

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

    def muted(self) -> "Progress":
        """The same bar and cancelling without the log, for steps that are repeated many times."""
        return replace(self, log=_logger.debug)


QUIET = Progress()
