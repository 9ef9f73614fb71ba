import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from affetto.audio.waveform import Speech, read_audio
from affetto.corpus.folders import audio_files
from affetto.errors import AffettoError
from affetto.pipeline.steps import analyse
from affetto.scoring.clips import TEST, Spoken, write_spoken
from affetto.scoring.distortion.cepstra import mel_cepstra
from affetto.scoring.distortion.metrics import MelCepstralDistortion, log_f0_rmse, mcd, pitched
from affetto.scoring.distortion.warping import warp
from benchmarks import peer_distortion
from benchmarks.peers import PEERS, import_recipe
from tests.workspaces import run_step


@pytest.fixture(scope="module")
def recipe():
    if not (PEERS / "pyworld").exists():
        pytest.skip("pyworld is not in .peers; `make test` builds it where there is a compiler")
    return import_recipe()


def buzz(hertz, seconds=0.4, rate=16000):
    time = np.arange(int(seconds * rate)) / rate
    audio = sum(np.sin(2 * np.pi * k * hertz * time) / k for k in range(1, 20)) / 10
    noise = np.random.default_rng(0).normal(0, 1e-3, len(time))
    return Speech((audio + noise).astype("float32"), rate)


def both(spoken, recorded):
    return (
        mcd(mel_cepstra(spoken), mel_cepstra(recorded)),
        log_f0_rmse(pitched(spoken), pitched(recorded)),
    )


@pytest.mark.corpora
@pytest.mark.parametrize(
    ("name", "rate"), [("arctic", 16000), ("ljspeech", 22050), ("tess", 24000)]
)
@pytest.mark.parametrize("pair", [0, *(pytest.param(n, marks=pytest.mark.slow) for n in (1, 2))])
def test_real_pairs_agree_with_pysptk_pyworld_and_fastdtw(corpora, recipe, name, rate, pair):
    files = np.random.default_rng(pair).choice(audio_files(corpora / name), 2, replace=False)
    clips = [Speech(read_audio(corpora / name / file).at(rate)[: 3 * rate], rate) for file in files]
    expected = peer_distortion.mcd(*clips), peer_distortion.log_f0_rmse(*clips)
    assert both(*clips) == pytest.approx(expected, rel=0.01)


@given(st.integers(1, 70), st.integers(1, 70))
def test_paths_are_fastdtws(recipe, rows, columns):
    random = np.random.default_rng([rows, columns])
    a, b = (random.normal(size=(length, 3)).cumsum(0) for length in (rows, columns))
    assert np.array_equal(warp(a, b).T, recipe.fastdtw.fastdtw(a, b, dist=2)[1])


def test_a_whole_number_of_hops_has_as_many_frames_as_in_pyworld(recipe):
    speech = Speech(buzz(120, 3, 22050).audio[: 256 * 218], 22050)
    assert len(pitched(speech)) == len(peer_distortion.pitched(speech)[0])


def test_known_changes_of_pitch_and_level():
    assert both(buzz(120), buzz(120)) == (0, 0)
    assert both(buzz(150, 0.6), buzz(120))[1] == pytest.approx(np.log(150 / 120), rel=0.05)
    loud = Speech(np.random.default_rng(0).normal(0, 0.2, 8000), 16000)
    halved = mcd(mel_cepstra(loud._replace(audio=loud.audio / 2)), mel_cepstra(loud))
    assert halved == pytest.approx(10 * np.sqrt(2) * np.log10(2), rel=0.01)  # c0 alone, by ln 2


@pytest.mark.parametrize("samples", [0, 5, 6000])
def test_silent_or_empty_speech_scores_badly_and_is_never_missing(samples):
    distortion, error = both(Speech(np.zeros(samples, "float32"), 16000), buzz(120))
    assert distortion > 15
    assert error == pytest.approx(np.log(800 / 40))


def test_a_rate_that_the_recipe_lacks_is_named():
    with pytest.raises(AffettoError, match="not at 11025"):
        mel_cepstra(buzz(120, rate=11025))


def test_speech_at_another_rate_is_analysed_at_the_recordings(tmp_path):
    clip, recorded = Spoken("a", TEST, 1.0, "ann", "sad", "Hi.", "hi"), buzz(120)
    recorded.save(tmp_path / clip.file)
    write_spoken(tmp_path, [clip])
    analysed = run_step(analyse, tmp_path / "analysed", recordings=tmp_path, metric="mcd")
    faster = Speech(recorded.at(24000), 24000)
    assert MelCepstralDistortion(analysed).score(faster, clip)["mcd"] < 1
