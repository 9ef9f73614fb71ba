import os
import subprocess

import pytest
import torch

from affetto import weights
from affetto.errors import AffettoError
from affetto.weights import read_pickled, read_weights, write_weights
from tests.published import Trap


def test_a_pickle_never_runs_code(tmp_path):
    marker, path, tensors = tmp_path / "ran", tmp_path / "model.ckpt", {"w": torch.ones(2)}
    torch.save({"state_dict": tensors, "x": Trap(subprocess.call, (["touch", str(marker)],))}, path)
    assert read_pickled(path, "state_dict").keys() == {"w"}
    trap = {"state_dict": tensors, "x": Trap(os.mkdir, (str(marker),))}
    torch.save(trap, path)
    with pytest.raises(AffettoError, match="not a checkpoint with plain weights"):
        read_pickled(path, "state_dict")
    torch.save(trap, path, _use_new_zipfile_serialization=False)
    assert read_pickled(path, "state_dict").keys() == {"w"}
    assert not marker.exists()


def test_an_old_checkpoint_gives_its_tensors_and_is_refused_if_cut_short(tmp_path):
    whole, path = torch.randn(4, 6), tmp_path / "model.pt"
    tensors = torch.nn.BatchNorm1d(3).state_dict() | {"view": whole.T[1:, ::2], "whole": whole}
    tensors |= {"half": whole.half(), "mask": whole > 0, "empty": torch.zeros(0, 2)}
    torch.save({"net": tensors}, path, _use_new_zipfile_serialization=False)
    torch.testing.assert_close(read_pickled(path, "net"), tensors, atol=0, rtol=0)
    content = path.read_bytes()
    for end in range(0, len(content), 7):
        path.write_bytes(content[:end])
        with pytest.raises(AffettoError, match="not a checkpoint"):
            read_pickled(path, "net")


@pytest.mark.parametrize("content", [b"", b"<html>Not found</html>"])
def test_a_file_that_holds_no_weights_is_named(tmp_path, content):
    (path := tmp_path / "model").write_bytes(content)
    for read in (read_weights, lambda p: read_pickled(p, "state_dict")):
        with pytest.raises(AffettoError, match=str(path)):
            read(path)


def test_a_newer_format_is_refused(tmp_path, monkeypatch):
    with monkeypatch.context() as future:
        future.setattr(weights, "FORMAT", weights.FORMAT + 1)
        write_weights(tmp_path / "model", {"w": torch.ones(1)})
    with pytest.raises(AffettoError, match="newer Affetto"):
        read_weights(tmp_path / "model")
