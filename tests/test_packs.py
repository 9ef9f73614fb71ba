import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from affetto.files import atomic
from affetto.packs import Pack, write_pack


@given(st.dictionaries(st.text(), st.integers(1, 9), min_size=1), st.sampled_from([(), (3,)]))
def test_a_pack_gives_back_what_was_written(tmp_path_factory, lengths, row):
    stem, random = tmp_path_factory.mktemp("pack") / "values", np.random.default_rng(0)
    arrays = {name: random.random((length, *row), np.float32) for name, length in lengths.items()}
    write_pack(stem, arrays.items(), "float32")
    np.testing.assert_equal(dict(Pack(stem)), arrays)


def test_a_failed_write_leaves_the_old_file_and_no_other(tmp_path):
    (path := tmp_path / "file").write_text("old")

    def fail_midway():
        with atomic(path) as draft:
            draft.write_text("ne")
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        fail_midway()
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]
