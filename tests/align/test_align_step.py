import json

import numpy as np
import pytest
import torch

from affetto.align.settings import MasSettings
from affetto.audio.mel import log_mel
from affetto.audio.settings import MelSettings
from affetto.audio.waveform import read_audio
from affetto.backbones.matcha.model import Matcha
from affetto.corpus import arctic
from affetto.corpus.manifest import read_left_out, read_manifest, write_manifest
from affetto.errors import AffettoError
from affetto.packs import Pack, write_pack
from affetto.pipeline.steps import align
from affetto.shards import Shard
from affetto.text.phonemes import to_phonemes
from tests.workspaces import run_step

pytestmark = pytest.mark.corpora


@pytest.fixture
def features(corpora, tmp_path):
    """A few real clips of each ARCTIC speaker, under names that the backbone does not know."""
    found = [clip for clip in arctic.read(corpora / "arctic") if clip.sentence <= "arctic_a0012"]
    clips = [c._replace(speaker=c.speaker.upper(), phonemes=to_phonemes(c.text)) for c in found]
    mels = (
        (c.id, log_mel(read_audio(corpora / "arctic" / c.file).at(22050), MelSettings()))
        for c in clips
    )
    write_pack(tmp_path / "mels", mels, "float32")
    write_manifest(tmp_path, clips)
    return tmp_path


def run(backbone, features, out="out", shard=Shard(), own_speakers=False):  # noqa: B008
    return run_step(
        align,
        features / out,
        backbone=backbone,
        split=features,
        features=features,
        settings=MasSettings(),
        own_speakers=own_speakers,
        shard=shard,
    )


def test_durations_fill_each_clip_and_a_stranger_starts_from_the_nearest_speaker(
    voice_folder, features
):
    out = run(voice_folder, features)
    mels, durations = Pack(features / "mels"), Pack(out / "durations")
    assert {name: row.sum() for name, row in durations.items()} == {
        name: len(mel) for name, mel in mels.items()
    }
    assert np.concatenate(list(durations.values())).min() == 1
    assert json.loads((out / "alignment.json").read_text())["donors"] == {"BDL": 0, "SLT": 1}


def test_the_collapse_under_an_untrained_encoder_is_detected(voice_folder, features):
    torch.manual_seed(0)
    Matcha(Matcha.load(voice_folder / "backbone.safetensors").config).save(
        features / "backbone.safetensors"
    )
    with pytest.raises(AffettoError, match="Alignment collapsed"):
        run(features, features)


def test_shards_give_the_durations_of_one_job(voice_folder, features):
    whole = run(voice_folder, features)
    for shard in (Shard(number, 3) for number in range(3)):
        run(voice_folder, features, shard.under("sharded"), shard)
    np.testing.assert_equal(
        dict(Pack(features / "sharded/durations")), dict(Pack(whole / "durations"))
    )


def test_replay_lists_the_speakers_that_the_backbone_does_not_know(voice_folder, features):
    with pytest.raises(AffettoError, match="knows none of the replay corpus's speakers"):
        run(voice_folder, features, "none", own_speakers=True)
    clips = [c._replace(speaker=c.speaker.replace("SLT", "slt")) for c in read_manifest(features)]
    write_manifest(features, clips)
    out = run(voice_folder, features, own_speakers=True)
    assert {name[:3] for name in Pack(out / "durations")} == {"slt"}
    assert [loss.speaker for loss in read_left_out(out)] == ["BDL"]
