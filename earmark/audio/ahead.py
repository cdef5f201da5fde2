"""Decode in a second thread while the caller analyses. FFmpeg, numpy and the networks all release the GIL."""

from collections import deque
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import numpy as np

BLOCKS_AHEAD = 3  # the network runs at every second block, so with fewer the decoder would wait for it


@contextmanager
def reading_ahead(blocks: Iterator[np.ndarray]) -> Iterator[Iterator[np.ndarray]]:
    """The same blocks, and any error in its place among them. The thread ends with the `with` block."""
    thread = ThreadPoolExecutor(1, "decoder")

    def in_order() -> Iterator[np.ndarray]:
        coming = deque(thread.submit(next, blocks, None) for _ in range(BLOCKS_AHEAD))
        while (block := coming.popleft().result()) is not None:
            coming.append(thread.submit(next, blocks, None))
            yield block

    try:
        yield in_order()
    finally:
        thread.shutdown(cancel_futures=True)
