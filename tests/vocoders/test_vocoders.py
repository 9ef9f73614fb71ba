import numpy as np
import pytest
import torch
from torch.testing import assert_close

from affetto.audio.mel import log_mel
from affetto.audio.settings import MelSettings
from affetto.errors import AffettoError
from affetto.vocoders.hifigan import HifiGan
from affetto.vocoders.settings import VocoderSettings
from affetto.vocoders.vocoder import load_vocoder
from tests import published
from tests.models import griffin_lim


@torch.no_grad()
def test_hifigan_and_its_denoiser_match_upstream(peer, tmp_path):
    from matcha.hifigan.denoiser import Denoiser

    theirs = published.hifigan(tmp_path / "g_0")
    converted = HifiGan(VocoderSettings(name="hifigan", weights="g_0", denoise=0.05), MelSettings())
    converted.prepare(tmp_path / "g_0")
    converted.save(tmp_path / "vocoder")
    ours, mel = load_vocoder(tmp_path / "vocoder"), torch.randn(20, 80) * 2 - 5

    raw = theirs(mel.T[None])[0]
    denoised = Denoiser(theirs)(raw, 0.05)[0]
    assert raw.std() > 0.01
    assert (denoised - raw).abs().max() > 1e-3
    assert_close(ours.generator(mel), raw[0], atol=1e-4, rtol=0)
    assert_close(ours(mel), denoised, atol=1e-4, rtol=0)


def test_a_vocoder_for_other_mels_is_refused_by_name():
    with pytest.raises(AffettoError, match="mel.f_max = 8000, but this experiment has 11025"):
        HifiGan(VocoderSettings(name="hifigan", weights="g_0"), MelSettings(f_max=11025))


def test_griffin_lim_gives_audio_with_the_mel_that_it_was_given(voice):
    mel = log_mel(voice.say("The kettle is on the stove.").audio, MelSettings())
    audio = griffin_lim()(torch.from_numpy(mel)).numpy()
    assert len(audio) == 256 * len(mel)
    assert np.abs(log_mel(audio, MelSettings()) - mel).mean() < 0.15
