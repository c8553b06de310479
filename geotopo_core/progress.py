"""The one channel through which a long job reports, and through which it is cancelled."""

import logging
from collections.abc import Callable
from dataclasses import dataclass, replace

_logger = logging.getLogger("geotopo")


@dataclass(frozen=True)
class Progress:
    """Call it with the finished fraction of a job, at least once a second.

    `update` receives the fraction of the whole run and may raise `Cancelled`.
    `log` and `warn` receive sentences for the user.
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

    def muted(self) -> "Progress":
        """The same bar and cancelling without the log, for steps that are repeated many times."""
        return replace(self, log=_logger.debug)


QUIET = Progress()
