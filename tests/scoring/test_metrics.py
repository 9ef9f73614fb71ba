import numpy as np
import pytest
import torch

from affetto.audio.waveform import read_audio
from affetto.corpus import tess
from affetto.emotion.settings import EmbedderSettings
from affetto.emotion.wav2vec2 import Wav2Vec2Embedder
from affetto.errors import AffettoError
from affetto.pretrained import load_pretrained
from affetto.scoring.clips import Spoken
from affetto.scoring.judges.augment import augmented
from affetto.scoring.judges.classifier import fit_classifier
from affetto.scoring.judges.linear import WhisperCues
from affetto.scoring.recognition import WordErrors
from affetto.scoring.settings import RESEMBLYZER, WHISPER_BASE, JudgeSettings
from affetto.scoring.speakers.resemblyzer import Resemblyzer
from affetto.scoring.whisper import Recogniser
from tests.models import emotion_space, griffin_lim


@pytest.fixture(scope="module")
def recogniser():
    return WordErrors(WHISPER_BASE)


@pytest.fixture(scope="module")
def short_and_long(voice):
    text = "My neighbor grows apples behind his garage. " * 3
    return voice.say_many(["Thank you.", text])


@pytest.mark.parametrize(
    ("said", "heard", "wer"),
    [
        ("Fifty turns.", "50 turns", 0),
        ("Mr. Day won't go", "mister day will not go!", 0),
        ("a b c d", "a x c", 0.5),
        ("a b", "", 1),
    ],
)
def test_word_errors(recogniser, said, heard, wer):
    assert recogniser.score(heard, Spoken("", "", 1, "", "", said, ""))["wer"] == wer


def test_whisper_writes_what_transformers_does(recogniser, short_and_long):
    exact = Recogniser(WHISPER_BASE, thinning=1)
    model = load_pretrained(type(exact.model), WHISPER_BASE)
    mels = exact.processor(
        [own.at(16_000) for own in short_and_long], sampling_rate=16_000, return_tensors="pt"
    )
    with torch.inference_mode():
        states = model.model.encoder(mels.input_features[:1]).last_hidden_state[0]
        torch.testing.assert_close(exact._encode(short_and_long[0])[0], states, atol=2e-3, rtol=0)
        tokens = model.generate(mels.input_features, language="en", task="transcribe")
    theirs = [
        text.strip() for text in exact.processor.batch_decode(tokens, skip_special_tokens=True)
    ]
    assert recogniser.recogniser.thinning > 1
    assert exact(short_and_long) == theirs
    assert recogniser.rate(recogniser.hear(short_and_long), theirs) == 0


def test_a_short_and_a_long_clip_are_heard_together_as_alone(recogniser, short_and_long, tmp_path):
    from affetto.scoring.cosine import EmotionCosine

    assert recogniser.hear(short_and_long) == [
        recogniser.hear([speech])[0] for speech in short_and_long
    ]
    emotion_space().save(tmp_path / "emotions.json")
    metric = EmotionCosine(tmp_path, EmbedderSettings(), True)
    np.testing.assert_array_equal(
        metric.hear(short_and_long)[0], metric.hear(short_and_long[:1])[0]
    )


def test_the_shortened_embedder_gives_the_whole_models_layers(short_and_long):
    from transformers import AutoFeatureExtractor, Wav2Vec2Model

    from affetto.downloads.hub import hub_folder

    settings, speech = EmbedderSettings(), short_and_long[0]
    folder = hub_folder(settings.model)
    inputs = AutoFeatureExtractor.from_pretrained(folder)(
        speech.at(16000), sampling_rate=16000, return_tensors="pt"
    )
    with torch.no_grad():
        states = Wav2Vec2Model.from_pretrained(folder)(
            **inputs, output_hidden_states=True
        ).hidden_states
    np.testing.assert_allclose(
        Wav2Vec2Embedder(settings)(speech), torch.cat(states[4:7]).mean((0, 1)), atol=1e-3
    )


def test_a_model_of_another_kind_is_never_left_at_random():
    with pytest.raises(AffettoError, match="does not load as a Wav2Vec2Model"):
        Wav2Vec2Embedder(EmbedderSettings(model=WHISPER_BASE))


def test_a_judge_on_a_deeper_layer_hears_what_whisper_does(short_and_long):
    import torch

    cues, speech = WhisperCues(JudgeSettings(layer=2)), short_and_long[1]
    full = speech._replace(audio=np.resize(speech.at(16000), 480_000), sample_rate=16000)
    mel = cues.extractor(full.audio, sampling_rate=16000, return_tensors="pt").input_features
    with torch.no_grad():
        expected = cues.encoder(mel, output_hidden_states=True).hidden_states[2][0].mean(0)
    np.testing.assert_allclose(cues(full), expected, atol=1e-4)


@pytest.mark.parametrize("classes", [2, 3])
def test_a_stored_classifier_gives_scikit_learns_probabilities(classes):
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    labels = np.array(list("abc"[:classes]) * 20)
    cues = np.random.default_rng(0).normal(3, 5, (len(labels), 4)) + (labels == "a")[:, None] * 4
    expected = (
        make_pipeline(StandardScaler(), LogisticRegression())
        .fit(cues, labels)
        .predict_proba(cues[:1])[0]
    )
    assert list(fit_classifier(cues, labels, 1).probabilities(cues[0]).values()) == pytest.approx(
        expected, abs=1e-6
    )


@pytest.mark.corpora
def test_on_real_speech_the_judge_names_emotions_and_the_encoder_speakers(corpora):
    clips = [
        clip
        for clip in tess.read(corpora / "tess")
        if clip.sentence in ("back", "dog", "mill", "rain", "youth")
    ]
    speech = {clip: read_audio(corpora / "tess" / clip.file) for clip in clips}
    learn, held_out = (
        [c for c in clips if (c.sentence == "rain") == held] for held in (False, True)
    )
    cues, random, vocoder = WhisperCues(JudgeSettings()), np.random.default_rng(0), griffin_lim()
    copies = [
        (cues(copy), c.emotion) for c in learn for copy in augmented(speech[c], vocoder, 2, random)
    ]
    judge = fit_classifier(*zip(*copies, strict=True), JudgeSettings().c)
    odds = [judge.probabilities(cues(speech[clip])) for clip in held_out]
    assert sum(max(o, key=o.get) == c.emotion for o, c in zip(odds, held_out, strict=True)) >= 9

    encoder = Resemblyzer(RESEMBLYZER)
    neutral = {clip: encoder(speech[clip]) for clip in clips if clip.emotion == "neutral"}
    for clip, own in neutral.items():
        assert (
            max(neutral.keys() - {clip}, key=lambda other: own @ neutral[other]).speaker
            == clip.speaker
        )
