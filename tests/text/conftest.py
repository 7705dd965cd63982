import pytest


@pytest.fixture(params=[True, False], ids=["tiny blocks", "real blocks"])
def any_blocks(request, monkeypatch):
    """Run a test again with text cut every few bytes, so that it crosses every boundary."""
    if request.param:
        monkeypatch.setattr("firth.text.encode.blocks.BLOCK_SIZE", 5)
