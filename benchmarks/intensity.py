"""python -m benchmarks.intensity VOICE RAVDESS: whether intensity rises, by a ranker of real recordings.

The ranker learns from actors 1-16 which of two takes was acted as strong. No voice is calibrated with it.
"""

import sys
from functools import cache
from itertools import product
from pathlib import Path

import numpy as np
from scipy.stats import spearmanr
from sklearn.linear_model import LogisticRegression

import affetto
from affetto.audio.waveform import Speech, at_level, read_audio, trimmed
from affetto.corpus import ravdess
from affetto.memory import tune_process
from affetto.scoring.judges.linear import WhisperCues
from affetto.scoring.judges.prosody import pitch_cues
from affetto.scoring.settings import JudgeSettings

HELD_OUT, LEVELS = [f"Actor_{number}" for number in range(17, 21)], np.linspace(0, 1, 5)


def main(folder, corpus):
    voice, hear = affetto.load(folder), WhisperCues(JudgeSettings())
    clips = {clip.id: clip for clip in ravdess.read(Path(corpus))}

    def cues(speech):
        """At one level, or loudness alone would rank the recordings."""
        speech = Speech(at_level(trimmed(speech).audio, -25), speech.sample_rate)
        return np.concatenate([hear(speech), pitch_cues(speech)])

    @cache
    def real(clip):
        return cues(read_audio(Path(corpus, clip.file)))

    for emotion in voice.emotions[1:]:
        normal = [c for c in clips.values() if c.emotion == emotion and c.id[9:11] == "01"]
        pairs = [(clip, clips[f"{clip.id[:9]}02{clip.id[11:]}"]) for clip in normal]
        gaps = np.array([real(strong) - real(plain) for plain, strong in pairs])
        tested = np.array([plain.speaker in HELD_OUT for plain, _ in pairs])
        scale = np.sqrt(np.square(gaps[~tested]).mean(0))
        lessons = np.concatenate([gaps[~tested], -gaps[~tested]]) / scale
        ranker = LogisticRegression(alpha=100, fit_intercept=False).fit(
            lessons, np.repeat([1, 0], sum(~tested))
        )
        weights, levels, stronger = ranker.coef_[0] / scale, [], []
        for speaker, text in product(HELD_OUT, ravdess.SENTENCES.values()):
            spoken = voice.say_many([text] * len(LEVELS), speaker, emotion, intensity=LEVELS)
            levels.append([cues(speech) @ weights for speech in spoken])
        for pair in [pair for pair in pairs if pair[0].speaker in HELD_OUT]:
            files = [Path(corpus, clip.file) for clip in pair]
            plain, strong = voice.say_many([pair[0].text] * 2, pair[0].speaker, reference=files)
            stronger.append((cues(strong) - cues(plain)) @ weights > 0)
        each = [spearmanr(LEVELS, own).statistic for own in levels]
        together = spearmanr(LEVELS, np.mean(levels, 0)).statistic
        print(
            f"{emotion}: ranker right on {sum(gaps[tested] @ weights > 0)} of {sum(tested)} real pairs;",
            f"Spearman {together:.2f} for the mean, {np.mean(each):.2f} by clip;",
            f"strong reference stronger in {sum(stronger)} of {len(stronger)}",
            flush=True,
        )


if __name__ == "__main__":
    tune_process()
    main(*sys.argv[1:])
