"""Implementations by name.

They are import strings so that a job loads, and its key hashes, only the ones that it uses.
"""

from pkgutil import resolve_name
from typing import Any, NamedTuple

from affetto.errors import unknown


class Table(NamedTuple):
    kind: str
    entries: dict[str, str]

    def known(self, name: str) -> str:
        if name not in self.entries:
            raise unknown(self.kind, name, self.entries)
        return name

    def load(self, name: str) -> Any:
        return resolve_name(self.entries[self.known(name)])

    def module(self, name: str) -> str:
        return self.entries[self.known(name)].partition(":")[0]


READERS = Table(
    "corpus",
    {
        "arctic": "affetto.corpus.arctic:read",
        "demo": "affetto.corpus.rendered:read",
        "esd": "affetto.corpus.esd:read",
        "libritts": "affetto.corpus.libritts:read",
        "ljspeech": "affetto.corpus.ljspeech:read",
        "own": "affetto.corpus.own:read",
        "ravdess": "affetto.corpus.ravdess:read",
        "tess": "affetto.corpus.tess:read",
        "vctk": "affetto.corpus.vctk:read",
    },
)
EMBEDDERS = Table(
    "embedder",
    {
        "emotion2vec": "affetto.emotion.emotion2vec:Emotion2VecEmbedder",
        "wav2vec2": "affetto.emotion.wav2vec2:Wav2Vec2Embedder",
    },
)
BACKBONES = Table(
    "backbone",
    {
        "kokoro": "affetto.voice.kokoro:KokoroSpeaker",
        "matcha": "affetto.voice.matcha:MatchaSpeaker",
        "styletts2": "affetto.voice.styletts2:StyleTts2Speaker",
    },
)
ADAPTERS = {
    "kokoro": Table(
        "adapter for Kokoro",
        {
            "cde": "affetto.adapters.kokoro.bridged:Bridged",
            "dtrf": "affetto.adapters.kokoro.dtrf:Dtrf",
            "lstm": "affetto.adapters.kokoro.bridged:Bridged",
            "styles": "affetto.adapters.kokoro.styles:Styles",
        },
    ),
    "matcha": Table(
        "adapter",
        {
            "cde": "affetto.adapters.matcha.bridged:Bridged",
            "dtrf": "affetto.adapters.matcha.dtrf:Dtrf",
            "dtrf_acoustic": "affetto.adapters.matcha.dtrf:AcousticTrack",
            "dtrf_duration": "affetto.adapters.matcha.dtrf:DurationTrack",
            "gst": "affetto.adapters.matcha.gst:StyleTokens",
            "lstm": "affetto.adapters.matcha.bridged:Bridged",
        },
    ),
    "styletts2": Table(
        "adapter for StyleTTS 2",
        dict.fromkeys(["cde", "lstm"], "affetto.adapters.bridge.choice:chosen_bridge"),
    ),
}
VOCODERS = Table(
    "vocoder",
    {
        "griffin_lim": "affetto.vocoders.griffin_lim:GriffinLim",
        "hifigan": "affetto.vocoders.hifigan:HifiGan",
    },
)
JUDGES = Table(
    "judge",
    {
        "linear": "affetto.scoring.judges.linear:LinearJudge",
        "wavlm": "affetto.scoring.judges.wavlm:WavlmJudge",
    },
)
SPEAKER_ENCODERS = Table(
    "speaker encoder",
    {
        "ecapa": "affetto.scoring.speakers.ecapa:Ecapa",
        "resemblyzer": "affetto.scoring.speakers.resemblyzer:Resemblyzer",
        "wavlm": "affetto.scoring.speakers.wavlm:WavlmSpeakers",
    },
)
METRICS = Table(
    "metric",
    {
        "emotion": "affetto.scoring.emotion:JudgedEmotion",
        "emotion_cosine": "affetto.scoring.cosine:EmotionCosine",
        "log_f0_rmse": "affetto.scoring.distortion.metrics:LogF0Error",
        "mcd": "affetto.scoring.distortion.metrics:MelCepstralDistortion",
        "speaker_similarity": "affetto.scoring.speaker:SpeakerSimilarity",
        "wer": "affetto.scoring.recognition:WordErrors",
    },
)
