"""The real Montreal Forced Aligner, in the environment that the pipeline builds for it."""

import zipfile

import numpy as np
import pytest

from affetto.align.mfa import require_inert
from affetto.errors import AffettoError
from affetto.files import read_json, read_rows
from affetto.packs import Pack
from benchmarks.alignment import word_start_gaps
from tests.workspaces import Workspace


def test_a_model_whose_settings_would_run_code_is_refused(tmp_path):
    with zipfile.ZipFile(tmp_path / "model.zip", "w") as model:
        model.writestr("model/meta.yaml", "phones: !!python/object/apply:os.getpid []")
    with pytest.raises(AffettoError, match="not an MFA acoustic model that is safe"):
        require_inert(tmp_path / "model.zip")


@pytest.mark.slow
@pytest.mark.corpora
def test_arctic_is_aligned_by_a_model_trained_on_it_and_the_backbone_learns_from_that(
    corpora, tmp_path
):
    workspace = Workspace(tmp_path / "workspace")
    workspace.run("affetto", "init", ".", "--experiment", "starter", "--corpus", corpora / "arctic")
    workspace.set(
        {
            "corpus.sample": {"speakers": 2, "sentences": 70},
            "split.test": 2,
            "split.validation": 4,
            "matcha.weights": "starter",
            "matcha.pretrain": None,
            "matcha.adapt.steps": 40,
        }
    )
    workspace.run("affetto", "run", "--until", "align")
    by_mas = {
        name: row.copy()
        for name, row in Pack(workspace / "results/training/align/main/durations").items()
    }
    workspace.set({"align.name": "mfa", "align.mfa.model": None, "align.mfa.recipe": "monophone"})
    workspace.run("affetto", "run", "--until", "adapt")

    training = workspace / "results/training"
    by_mfa, mels = (
        Pack(training / "durations/durations"),
        Pack(workspace / "results/data/features/main/mels"),
    )
    assert not read_rows(training / "durations/left_out.jsonl")
    assert len(by_mfa) == 136
    assert all(row.sum() == len(mels[name]) for name, row in by_mfa.items())
    assert np.median(word_start_gaps(workspace / "results/data/split/main", by_mas, by_mfa)) < 40
    history = read_json(training / "adapt/training.json")["history"]
    assert history[-1]["validation"]["loss"] < history[0]["validation"]["loss"]

    (training / "mfa/acoustic.zip").rename(workspace / "my model.zip")
    first = {name: row.copy() for name, row in by_mfa.items()}
    workspace.set({"align.mfa.model": "my model.zip"})
    assert "mfa train" not in workspace.run("affetto", "run", "--until", "durations")
    again = Pack(training / "durations/durations")
    assert np.median(word_start_gaps(workspace / "results/data/split/main", first, again)) == 0
