import pytest


@pytest.fixture(params=[5, 1 << 20], ids=["tiny blocks", "real blocks"])
def any_blocks(request, monkeypatch):
    """Run a test again with text cut every few bytes, so that it crosses every boundary."""
    monkeypatch.setattr("firth.text.blocks.BLOCK_SIZE", request.param)
