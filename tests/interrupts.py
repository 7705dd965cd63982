"""Ctrl-C, on cue."""

import signal
import threading
from contextlib import contextmanager

import pytest


def press(*_):
    signal.raise_signal(signal.SIGINT)


@contextmanager
def interrupted():
    """Expect a block to end in Ctrl-C, and to leave no thread behind."""
    before = set(threading.enumerate())
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)  # background jobs ignore it
    try:
        # Keep the traceback, as a notebook does, so that cleaning up cannot wait for it to go.
        with pytest.raises(KeyboardInterrupt) as _kept:
            yield
    finally:
        signal.signal(signal.SIGINT, previous)
    assert set(threading.enumerate()) <= before
