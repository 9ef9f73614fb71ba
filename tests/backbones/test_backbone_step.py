import pytest

from affetto.audio.settings import MelSettings
from affetto.backbones.matcha.model import Matcha
from affetto.corpus.manifest import Utterance, write_manifest
from affetto.errors import AffettoError
from affetto.files import read_json
from affetto.packs import write_pack
from affetto.pipeline.params import Params
from affetto.pipeline.steps import backbone
from affetto.pipeline.workspace import ASSETS, TEMPLATE
from affetto.pipeline.yaml_files import read_yaml
from affetto.training.settings import Pretraining
from tests.models import TINY, examples
from tests.workspaces import run_step

STARTER = ASSETS / "starter.safetensors"


def test_the_starter_is_small_and_is_what_its_experiment_builds():
    config, params = (
        Matcha.load(STARTER).config,
        read_yaml(TEMPLATE / "config/starter.yaml", Params),
    )
    assert STARTER.stat().st_size <= 20e6
    assert (config.architecture, config.speakers) == (
        params.matcha.pretrain.architecture,
        params.corpus.speakers,
    )


def test_weights_made_for_other_mels_are_refused_by_name(tmp_path):
    with pytest.raises(AffettoError, match="mel.hop = 256, but this experiment has 200"):
        run_step(
            backbone, tmp_path / "out", mel=MelSettings(hop=200), weights=STARTER, pretrain=None
        )


def test_pretraining_takes_its_speakers_and_statistics_from_the_corpus(tmp_path):
    made = examples(12)
    write_pack(tmp_path / "mels", ((e.id, e.log_mel) for e in made), "float32")
    clips = [
        Utterance(e.id, "ab"[n % 2], "neutral", "", "", "", phonemes="ə.")
        for n, e in enumerate(made)
    ]
    write_manifest(tmp_path, [clips[0]._replace(split="validation"), *clips[1:]])
    pretrain = {
        "split": tmp_path,
        "features": tmp_path,
        "alignment": None,
        "settings": Pretraining(architecture=TINY, steps=3),
        "precision": "float32",
    }
    out = run_step(backbone, tmp_path / "out", mel=MelSettings(), weights=None, pretrain=pretrain)
    config = Matcha.load(out / "backbone.safetensors").config
    assert config.speakers == ["a", "b"]
    assert (config.mel_mean, config.mel_std) == pytest.approx((1, 1), abs=0.03)
    assert read_json(out / "training.json")["history"][-1]["step"] == 3
