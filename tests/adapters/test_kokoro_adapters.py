import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.testing import assert_close

from affetto.adapters.control import Control
from affetto.adapters.kokoro.adapter import Cast
from affetto.adapters.kokoro.cues import CUES, contour_cues
from affetto.adapters.kokoro.dtrf import HIGHEST_HZ
from affetto.adapters.kokoro.system import Line
from affetto.adapters.kokoro.track import Track
from affetto.adapters.kokoro.tune import RANGE, sung
from affetto.text.kokoro import STRESS, to_tokens
from tests.models import emotion_space, kokoro_system, randomised

TOKENS = to_tokens("həlˈoʊ, juː.")
SMALL = {"hidden": 4, "width": 8}
every_adapter = pytest.mark.parametrize("name", ["dtrf", "styles", "cde", "lstm"])


def system_with(name):
    return kokoro_system(name, **({name: SMALL} if name in ("cde", "lstm") else {}))


def dial(strength, emotion="sad", tokens=1):
    direction = torch.from_numpy(emotion_space().directions[emotion]).expand(1, tokens, -1)
    return Control(direction, torch.as_tensor(strength, dtype=torch.float32).reshape(1, -1, 1))


@torch.inference_mode()
def spoken(system, control):
    line = Line(system.backbone.encode(TOKENS), 1, control)
    return system.speak(line, system.prosody(line), torch.Generator())


@every_adapter
def test_an_untrained_adapter_and_a_strength_of_0_give_exactly_the_backbone(name):
    system = system_with(name)
    base = spoken(system, None)
    assert torch.equal(spoken(system, dial(1)), base)
    randomised(system.adapters, 0.3)
    assert torch.equal(spoken(system, dial(0)), base)
    assert not np.array_equal(spoken(system, dial(1)), base)


@every_adapter
@torch.inference_mode()
def test_a_dial_for_each_token_is_the_same_as_one_for_all(name):
    system, scores = system_with(name), []
    randomised(system.adapters, 0.1)
    for control in (dial(0.8), dial([0.8] * len(TOKENS), tokens=len(TOKENS))):
        line = Line(system.backbone.encode(TOKENS), 0, control)
        prosody = system.prosody(line)
        score = system.score(line, prosody.durations, *system.contours(line, prosody))
        scores.append(score._replace(style=score.style.expand(-1, score.states.shape[1], -1)))
    assert_close(*scores, atol=1e-3, rtol=1e-4)
    one_style = scores[0]._replace(style=scores[0].style[:, :1])
    audio = [system.backbone.render(score, torch.Generator()) for score in (scores[0], one_style)]
    assert_close(*audio, atol=1e-4, rtol=0)


@torch.inference_mode()
def test_strength_scales_the_tracks_in_log_pitch_and_log_duration():
    system = system_with("dtrf")
    randomised(system.adapters, 0.1)
    text = system.backbone.encode(TOKENS)
    prosody = system.prosody(Line(text, 0, None))

    def residuals(strength):
        line = Line(text, 0, dial(strength))
        pitch, energy = system.contours(line, prosody)
        stretch = system.stretch(line, prosody.expected) / prosody.expected
        return (pitch / prosody.pitch).log(), energy - prosody.energy, stretch.log()

    for half, whole in zip(residuals(0.75), residuals(1.5), strict=True):
        assert whole.abs().max() > 1e-3
        assert_close(2 * half, whole, atol=1e-5, rtol=0)


def test_each_emotion_has_its_own_row_and_an_unheard_speaker_gets_the_mean():
    directions = emotion_space().directions
    track = randomised(Track(Cast(np.array([*directions.values()]), [True, False, True]), 3), 1)
    for row, emotion in enumerate(directions):
        first, unheard, third = (track(speaker, dial(1, emotion)).flatten() for speaker in range(3))
        assert not torch.allclose(first, third)
        assert_close(unheard, (first + third) / 2)
        assert_close(unheard, track.shared[row])


def sharpened_and_plain(heard):
    cast = Cast(np.array([*emotion_space().directions.values()]), heard)
    sharpened, plain = randomised(Track(cast, 3, sharpened=2), 1), Track(cast, 3)
    plain.load_state_dict(sharpened.state_dict())
    return sharpened, plain


def every_emotion(track, speaker, strength=1):
    return torch.cat([track(speaker, dial(strength, e))[0] for e in emotion_space().directions])


@pytest.mark.parametrize(("voices", "gain"), [(1, 1), (2, 1.5), (10, 1.9)])
def test_an_unheard_speakers_emotions_are_set_apart_and_keep_their_levels_and_centre(voices, gain):
    tracks = sharpened_and_plain([False] + [True] * voices)
    sharp, plain = (every_emotion(track, 0) for track in tracks)
    assert_close(torch.pdist(sharp[:, 1:]), gain * torch.pdist(plain[:, 1:]))
    assert_close(sharp.mean(0), plain.mean(0))
    assert torch.equal(sharp[:, 0], plain[:, 0])
    assert torch.equal(*(every_emotion(track, 1) for track in tracks))


@given(st.floats(0, 3))
def test_sharpening_grows_from_nothing_and_stops_at_a_strength_of_1(strength):
    sharp, plain = sharpened_and_plain([False, True, True])
    added = [every_emotion(sharp, 0, s) - every_emotion(plain, 0, s) for s in (strength, 1)]
    assert added[1].abs().max() > 0.01
    assert_close(added[0], min(strength, 1) * added[1], atol=1e-5, rtol=0)


@torch.inference_mode()
def test_no_strength_takes_the_pitch_past_what_kokoro_can_render():
    system = system_with("dtrf")
    system.adapters["dtrf"].pitch.shared[:, 0] = 1
    line = Line(system.backbone.encode(TOKENS), 0, dial(3))
    prosody = system.prosody(line, lead_in=1)
    assert prosody.durations[0] == 1
    assert system.contours(line, prosody)[0].max().item() == pytest.approx(HIGHEST_HZ)


@given(
    st.lists(st.tuples(st.sampled_from([STRESS, 43, 16]), st.integers(1, 9)), min_size=1),
    st.sampled_from([0, 200]),
)
def test_cues_are_bounded_and_centred_for_any_phrase(spans, hertz):
    tokens, durations = np.array([(0, 5), *spans, (0, 1)]).T
    pitch = torch.full((1, 2 * durations.sum(), 1), float(hertz))
    cues = contour_cues(*map(torch.from_numpy, (tokens, durations)), pitch, torch.zeros_like(pitch))
    assert cues.values.shape == (1, pitch.shape[1], CUES)
    assert cues.values.abs().max() < 2
    assert sung(cues, torch.ones(1, 1, CUES)).isfinite().all()
    if hertz:
        assert_close(cues.values.mean(1)[0], torch.eye(CUES)[0], atol=1e-5, rtol=0)


@pytest.mark.parametrize("seed", range(5))
def test_a_tune_keeps_its_median_and_range_in_a_longer_sentence_and_scales_with_strength(seed):
    track = torch.randn(1, 1, CUES, generator=torch.Generator().manual_seed(seed)) / 4
    around = np.add.outer([5, 50, 95], np.linspace(-3, 3, 13))  # each quantile is a mean of these
    for phonemes in ("sˈeɪ ðə wˈɜːd fˈɑːɹ.", "ðə dˈeɪt wʌz nˌɪɹli ˈeɪtiːn jˈɪɹz ˈoʊld baɪ ðˈɛn."):
        tokens = torch.from_numpy(to_tokens(phonemes))
        pitch = torch.full((1, 6 * len(tokens), 1), 200.0)
        cues = contour_cues(tokens, torch.full_like(tokens, 3), pitch, torch.zeros_like(pitch))
        low, median, high = np.percentile(sung(cues, track), around).mean(1)
        assert median == pytest.approx(track[0, 0, 0].item(), abs=0.02)
        assert_close(sung(cues, 0.3 * track), 0.3 * sung(cues, track))
        assert high - low == pytest.approx(RANGE * track[..., 1:].norm().item(), rel=0.025)
