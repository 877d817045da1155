import numpy as np
import pytest

import cure


@pytest.fixture
def X(rng):
    return rng.normal(0, 100, (40, 2))


@pytest.fixture
def read():
    """Give a function that returns all the rows of a table."""
    return lambda path, **options: np.concatenate(list(cure.Table(path, **options)))


@pytest.fixture
def save(tmp_path):
    """Give a function that saves text as it is, with no change to its line ends."""

    def save(text, name="points.csv", encoding="utf-8"):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return tmp_path / name

    return save


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr("cure.io.table_file.BLOCK_VALUES", 14)
    monkeypatch.setattr("cure.io.csv.reader.CHUNK_CHARACTERS", 150)
    monkeypatch.setattr("cure.io.csv.reader._CHARACTERS_PER_COLUMN", 1)
