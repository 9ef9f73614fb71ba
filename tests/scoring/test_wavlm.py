"""WavLM as the speaker encoder and as the judge, on stand-in weights."""

import os

import numpy as np
import pytest
import torch
import transformers
from torch.testing import assert_close

from affetto.audio.waveform import Speech
from affetto.corpus.manifest import Utterance, write_manifest
from affetto.errors import AffettoError
from affetto.files import read_json, write_json
from affetto.packs import write_pack
from affetto.pipeline.steps import judge
from affetto.pretrained import load_pretrained
from affetto.scoring.judges.wavlm import JudgeTask, WavlmJudge
from affetto.scoring.settings import JudgeSettings
from affetto.scoring.speakers.wavlm import WavlmSpeakers
from affetto.training import loop
from affetto.training.settings import Training
from tests import published
from tests.workspaces import run_step

PITCHES = {"angry": 150, "happy": 2500, "neutral": 700}


def tone(hertz, seconds):
    time = np.arange(int(16000 * seconds)) / 16000
    return Speech(0.3 * np.sin(2 * np.pi * hertz * time).astype("float32"), 16000)


@torch.no_grad()
def test_speaker_embeddings_match_the_model_cards_recipe(tmp_path, voice):
    theirs = published.wavlm(tmp_path, transformers.WavLMForXVector, **published.SMALL_WAVLM)
    speech, extractor = voice.say("You came back."), transformers.AutoFeatureExtractor
    inputs = extractor.from_pretrained(tmp_path)(speech.at(16000), return_tensors="pt")
    expected = torch.nn.functional.normalize(theirs(**inputs).embeddings)[0]
    encoder = WavlmSpeakers(str(tmp_path))
    np.testing.assert_allclose(encoder(speech), expected, atol=1e-4)
    assert np.isfinite(encoder(tone(200, 0.1))).all()


def test_the_base_model_loads_whole_and_is_no_speaker_encoder(tmp_path):
    theirs = published.wavlm(tmp_path, **published.SMALL_WAVLM)
    assert_close(load_pretrained(type(theirs), str(tmp_path)).state_dict(), theirs.state_dict())
    with pytest.raises(AffettoError, match="does not load as a WavLMForXVector"):
        WavlmSpeakers(str(tmp_path))


def test_a_pickle_never_runs_code(tmp_path):
    published.wavlm(tmp_path, **published.SMALL_WAVLM)
    torch.save(
        {"w": published.Trap(os.mkdir, (str(tmp_path / "ran"),))}, tmp_path / "pytorch_model.bin"
    )
    with pytest.raises(AffettoError, match="more than plain weights"):
        WavlmSpeakers(str(tmp_path))
    assert not (tmp_path / "ran").exists()


@pytest.fixture
def given(tmp_path):
    """Each emotion is a tone. The test clips have no audio, so the judge cannot hear one."""
    published.wavlm(tmp_path / "base", **published.SMALL_WAVLM)
    splits = ["train"] * 6 + ["validation"] * 2 + ["test"]
    clips = [
        Utterance(f"{emotion}{n}", "s", emotion, "A tone.", str(n), "", split=split)
        for emotion in PITCHES
        for n, split in enumerate(splits)
    ]
    heard = [clip for clip in clips if clip.split != "test"]
    audio = ((c.id, tone(PITCHES[c.emotion], 0.6 + int(c.sentence) / 50).audio) for c in heard)
    write_pack(tmp_path / "audio", audio, "float16")
    write_json(tmp_path / "mel.json", {"sample_rate": 16000})
    write_manifest(tmp_path, clips)
    training = Training(
        steps=24, batch_size=4, learning_rate=3e-3, warmup_steps=2, validate_every=4
    )
    settings = JudgeSettings(
        name="wavlm",
        model=str(tmp_path / "base"),
        split="train",
        neutral=False,
        copies=0,
        training=training,
    )
    return {
        "features": tmp_path,
        "split": tmp_path,
        "vocoder": None,
        "settings": settings,
        "precision": "float32",
        "optional": False,
    }


def test_the_judge_learns_the_emotions_and_is_chosen_by_validation_uar(given, tmp_path):
    out = run_step(judge, tmp_path / "judge", **given)
    record = read_json(out / "training.json")
    missed = {r["step"]: r["validation"]["missed"] for r in record["history"] if "validation" in r}
    assert record["chosen_step"] == min(missed, key=missed.get) > 0
    assert missed[record["chosen_step"]] == 0
    for emotion in ("angry", "happy"):
        odds = WavlmJudge(out, given["settings"]).probabilities(tone(PITCHES[emotion], 1))
        assert sorted(odds, key=odds.get)[1:] == [emotion]


def test_its_training_resumes_to_the_same_weights(given, tmp_path, monkeypatch):
    settings = given["settings"]
    last = settings.training.model_copy(update={"keep": "last", "steps": 8})
    given["settings"] = settings.model_copy(update={"training": last})
    unbroken = run_step(judge, tmp_path / "unbroken", **given)
    with monkeypatch.context() as patch:
        step = JudgeTask.step
        patch.setattr(loop, "SECONDS_BETWEEN_CHECKPOINTS", 0)
        patch.setattr(JudgeTask, "step", lambda task, n: step(task, n) if n < 5 else 1 / 0)
        with pytest.raises(ZeroDivisionError):
            run_step(judge, tmp_path / "judge.first", **given)
    resumed = run_step(judge, tmp_path / "judge.second", **given)
    weights = "wavlm/model.safetensors"
    assert (resumed / weights).read_bytes() == (unbroken / weights).read_bytes()
