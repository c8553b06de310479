import random
import threading
import time

import pytest

from geotopo_core.street_types.lda.sampler import Threads


@pytest.mark.parametrize(("n_threads", "n_blocks"), [(1, 8), (2, 1), (2, 2), (3, 8), (8, 8), (9, 4)])
def test_every_block_and_every_slice_is_taken_in_order_by_one_thread_at_a_time(n_threads, n_blocks):
    by_block, by_slice = ([[] for _ in range(n_blocks)] for _ in range(2))
    delays = random.Random(0)

    def task(turn, block):
        for _ in ("start", "stop"):
            by_block[block].append(turn)
            by_slice[(block + turn) % n_blocks].append(turn)
            time.sleep(delays.random() / 1000)

    with Threads(n_threads) as threads:
        threads.run_steps(task, n_blocks, lambda: None)
    assert by_block == by_slice == [sorted(2 * [*range(n_blocks)])] * n_blocks


@pytest.mark.parametrize("in_caller", [True, False])
def test_an_error_on_any_thread_stops_the_others(in_caller):
    caller, calls = threading.current_thread(), []

    def task(turn, block):
        calls.append(block)
        time.sleep(0.01)
        if (threading.current_thread() is caller) == in_caller:
            raise KeyError

    with pytest.raises(KeyError), Threads(2) as threads:
        threads.run_steps(task, 8, lambda: None)
    assert len(calls) < 64
