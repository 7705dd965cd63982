from functools import partial

import pytest


@pytest.fixture
def block_size(monkeypatch):
    """A function that sets how many bytes of text are read at once."""
    return partial(monkeypatch.setattr, "firth.text.encode.blocks.BLOCK_SIZE")


@pytest.fixture(params=[True, False], ids=["tiny blocks", "real blocks"])
def any_blocks(request, block_size):
    """Run a test again with text cut every few bytes, so that it crosses every boundary."""
    if request.param:
        block_size(5)
