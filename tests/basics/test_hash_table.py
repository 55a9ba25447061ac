import numpy as np
import pytest

from hvparse.ml.hash_table import index_of, new_table, number_of, positions_of


@pytest.mark.parametrize("kind", [np.int32, np.int64])
@pytest.mark.parametrize("count", [0, 1, 4, 300])
def test_a_key_has_its_first_position(kind, count):
    random = np.random.default_rng(count)
    keys = random.integers(-200, 200, count).astype(kind)  # They repeat, and share slots.
    asked = random.integers(-220, 220, (40, 3))
    expected = [[keys.tolist().index(key) if key in keys else -1 for key in row] for row in asked]
    assert positions_of(index_of(keys), asked).tolist() == expected


@pytest.mark.parametrize("capacity", [1, 2, 3, 5, 10, 11])
def test_a_full_table_keeps_its_numbers(capacity):
    table = new_table(capacity)
    assert [number_of(table, key, key + 7) for key in range(capacity)] == [*range(7, capacity + 7)]
    assert [number_of(table, key, 0) for key in range(capacity)] == [*range(7, capacity + 7)]
