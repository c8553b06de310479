"""Schedule the cells of one Gibbs sweep, so that no two threads update the same counts."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from threading import Condition

# Cache affinity: a thread takes another thread's block only if that block is this many steps behind.
_AFFINITY_STEPS = 1.5


class Threads(ThreadPoolExecutor):
    """A pool that the calling thread works in too, so that a single thread or block starts no other."""

    def __init__(self, count: int) -> None:
        super().__init__(count)
        self._count = count

    def run_steps(
        self, task: Callable[[int, int], object], n_blocks: int, check: Callable[[], object]
    ) -> None:
        """Call `task(step, block)` for `n_blocks` steps of each block, and `check` on this thread.

        There is no barrier. A block's step waits only for the previous step of itself and of the next block,
        whose slice of words it takes over.
        """
        schedule, n_threads = _Schedule(task, n_blocks), min(self._count, n_blocks)
        own, *others = (
            range(i * n_blocks // n_threads, (i + 1) * n_blocks // n_threads) for i in range(n_threads)
        )
        futures = [self.submit(schedule.work, blocks, lambda: None) for blocks in others]
        schedule.work(own, check)
        for future in futures:
            if not future.cancel():
                future.result()


class _Schedule:
    """Tracks how many steps each block has finished, and hands out the blocks that are ready."""

    def __init__(self, task: Callable[[int, int], object], n_blocks: int) -> None:
        self._task = task
        self._steps_done = [0] * n_blocks
        self._free = set(range(n_blocks))
        self._unclaimed = n_blocks**2
        self._changed = Condition()

    def work(self, own: range, check: Callable[[], object]) -> None:
        try:
            while (block := self._claim(own)) is not None:
                check()
                self._task(self._steps_done[block], block)
                self._release(block)
        finally:
            # After an error or a cancel, this stops the other threads too.
            with self._changed:
                self._unclaimed = 0
                self._changed.notify_all()

    def _claim(self, own: range) -> int | None:
        done = self._steps_done
        with self._changed:
            while self._unclaimed:
                if ready := [block for block in self._free if done[(block + 1) % len(done)] >= done[block]]:
                    block = min(ready, key=lambda block: done[block] + _AFFINITY_STEPS * (block not in own))
                    self._free.remove(block)
                    self._unclaimed -= 1
                    return block
                self._changed.wait()
        return None

    def _release(self, block: int) -> None:
        with self._changed:
            self._steps_done[block] += 1
            if self._steps_done[block] < len(self._steps_done):
                self._free.add(block)
            self._changed.notify_all()
