import pytest

import hvparse


@pytest.fixture
def saved(tmp_path):
    """Write a file, and give its path."""

    def saved(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode())
        return path

    return saved


@pytest.fixture
def meanings(saved):
    """Read a file of this name and content as (text, notation) pairs."""

    def meanings(name, content, **options):
        return [(e.text, str(e.meaning)) for e in hvparse.read(saved(name, content), **options)]

    return meanings
