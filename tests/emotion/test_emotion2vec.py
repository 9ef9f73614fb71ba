"""Our loader against FunASR's own, on stand-in weights."""

import os

import numpy as np
import pytest
import torch

from affetto.emotion.emotion2vec import Emotion2VecEmbedder
from affetto.emotion.settings import EmbedderSettings
from affetto.errors import AffettoError
from tests import published

pytestmark = pytest.mark.slow


def ours(folder):
    return Emotion2VecEmbedder(EmbedderSettings(name="emotion2vec", model=str(folder)))


@pytest.mark.parametrize("plus", [False, True])
def test_embeddings_and_emotions_match_funasr(tmp_path, voice, plus):
    from funasr import AutoModel

    folder, speech = published.emotion2vec(tmp_path / "model", plus), voice.say("You came back.")
    options = {"disable_update": True, "disable_pbar": True, "ncpu": torch.get_num_threads()}
    theirs = AutoModel(model=str(folder), hub="hf", device="cpu", **options)
    (expected,) = theirs.generate(speech.at(16000), granularity="utterance", extract_embedding=True)
    embedder = ours(folder)
    assert expected["feats"].shape == (768,)
    np.testing.assert_allclose(embedder(speech), expected["feats"], atol=1e-4)
    if plus:
        odds = embedder.heard(speech)[1]
        assert list(odds) == ["angry", "happy", "neutral", "sad", "<unk>"]
        assert list(odds.values()) == pytest.approx(expected["scores"], abs=1e-4)


def test_neither_its_weights_nor_its_settings_run_code_and_no_weight_stays_random(tmp_path):
    folder, marker = published.emotion2vec(tmp_path / "model"), tmp_path / "ran"
    stored = torch.load(weights := folder / "emotion2vec_base.pt")
    del stored["model"]["blocks.7.mlp.fc1.bias"]
    torch.save(stored, weights)
    with pytest.raises(AffettoError, match="1 missing, such as blocks.7.mlp.fc1.bias"):
        ours(folder)
    torch.save({"model": published.Trap(os.mkdir, (str(marker),))}, weights)
    with pytest.raises(AffettoError, match="not a checkpoint with plain weights"):
        ours(folder)
    config = folder / "config.yaml"
    config.write_text(config.read_text().replace("(512, 10, 5)", f'open("{marker}","w")'))
    with pytest.raises(AffettoError, match="would be run as code"):
        ours(folder)
    assert not marker.exists()
