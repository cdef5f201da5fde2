import threading

import numpy as np
import pytest

from earmark import InputError
from earmark.audio.ahead import BLOCKS_AHEAD, reading_ahead
from earmark.audio.features import extract
from tests.sounds import noise, write


def decoders():
    return [thread for thread in threading.enumerate() if thread.name.startswith("decoder")]


@pytest.mark.parametrize("count", range(BLOCKS_AHEAD + 3))
def test_an_error_comes_after_the_blocks_before_it(count):
    def blocks():
        yield from (np.full(2, number) for number in range(count))
        raise InputError("damaged")

    seen = []
    with pytest.raises(InputError, match="damaged"), reading_ahead(blocks()) as ahead:
        for block in ahead:
            seen.append(block[0])
    assert seen == list(range(count))


def test_only_a_few_blocks_are_held():
    numbers = iter(range(1000))
    with reading_ahead(np.full(2, number) for number in numbers) as ahead:
        next(ahead)
        threading.Event().wait(0.1)
    assert next(numbers) <= BLOCKS_AHEAD + 1


@pytest.mark.parametrize(("cores", "one_core", "threads"), [(2, False, 1), (2, True, 0), (1, False, 0)])
def test_a_callback_runs_in_the_callers_thread_and_can_end_it_all(tmp_path, monkeypatch, cores, one_core, threads):
    monkeypatch.setattr("earmark.audio.features.CORES", cores)

    def stop(_):
        assert threading.current_thread() is threading.main_thread()
        assert len(decoders()) == threads
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        extract(write(tmp_path / "a.wav", noise(130)), progress=stop, one_core=one_core)
    assert not decoders()
