"""The order in which threads may take the cells of a pass."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from threading import Condition

# A thread keeps to the blocks that its cache holds, until another block lags by more turns than this.
_LOYALTY = 1.5


class Threads:
    """The calling thread takes a share of the work, so one thread, or one block, starts no other."""

    def __init__(self, count: int) -> None:
        self._count = count
        self._pool = ThreadPoolExecutor(count)

    def __enter__(self) -> "Threads":
        return self

    def __exit__(self, *exception: object) -> None:
        self._pool.shutdown()

    def rotate(
        self, task: Callable[[int, int], object], n_blocks: int, heartbeat: Callable[[], object]
    ) -> None:
        """Call `task(turn, block)` for `n_blocks` turns of each block, and `heartbeat` on this thread.

        A block's turn waits only for the turn before it, of itself and of the next block, whose slice of
        words it takes over. There is no barrier at which a thread would sleep.
        """
        rotation, n_threads = _Rotation(task, n_blocks), min(self._count, n_blocks)
        own, *others = (
            range(i * n_blocks // n_threads, (i + 1) * n_blocks // n_threads) for i in range(n_threads)
        )
        helpers = [self._pool.submit(rotation.work, blocks, lambda: None) for blocks in others]
        rotation.work(own, heartbeat)
        for helper in helpers:
            if not helper.cancel():
                helper.result()


class _Rotation:
    def __init__(self, task: Callable[[int, int], object], n_blocks: int) -> None:
        self._task = task
        self._turns_done = [0] * n_blocks
        self._free = set(range(n_blocks))
        self._unclaimed = n_blocks**2
        self._changed = Condition()

    def work(self, own: range, heartbeat: Callable[[], object]) -> None:
        try:
            while (block := self._claim(own)) is not None:
                heartbeat()
                self._task(self._turns_done[block], block)
                self._release(block)
        finally:
            # After an error or a cancel, this stops the other threads too.
            with self._changed:
                self._unclaimed = 0
                self._changed.notify_all()

    def _claim(self, own: range) -> int | None:
        done = self._turns_done
        with self._changed:
            while self._unclaimed:
                if ready := [block for block in self._free if done[(block + 1) % len(done)] >= done[block]]:
                    block = min(ready, key=lambda block: done[block] + _LOYALTY * (block not in own))
                    self._free.remove(block)
                    self._unclaimed -= 1
                    return block
                self._changed.wait()
        return None

    def _release(self, block: int) -> None:
        with self._changed:
            self._turns_done[block] += 1
            if self._turns_done[block] < len(self._turns_done):
                self._free.add(block)
            self._changed.notify_all()
