"""python -m benchmarks.halves VOICE, in a workspace: sentences whose halves have different emotions."""

import sys
from itertools import cycle, permutations
from pathlib import Path

import numpy as np

import affetto
from affetto.audio.waveform import Speech
from affetto.memory import tune_process
from affetto.pipeline.workspace import ASSETS
from affetto.registry import JUDGES
from affetto.scoring.recognition import WordErrors
from affetto.scoring.settings import WHISPER_BASE, JudgeSettings

JUDGE = Path("results/evaluation/judge")


def main(folder, sentences=ASSETS / "free_sentences.txt"):
    voice, settings = affetto.load(folder), JudgeSettings.read(JUDGE / "settings.json")
    judge, texts = (
        JUDGES.load(settings.name)(JUDGE, settings),
        Path(sentences).read_text().splitlines()[:48],
    )
    casts = cycle(
        [(s, pair) for s in voice.speakers for pair in permutations(voice.emotions[1:], 2)]
    )
    marked, whole, right = [], [], {"halves": [], "one emotion": []}
    for text, (speaker, pair) in zip(texts, casts, strict=False):
        words, middle = text.split(), len(text.split()) // 2
        halves = [" ".join(own) for own in (words[:middle], words[middle:])]
        markup = " ".join(
            f'<emotion name="{e}">{half}</emotion>' for e, half in zip(pair, halves, strict=True)
        )
        marked.append(voice.say(affetto.Ssml(f"<speak>{markup}</speak>"), speaker))
        whole.append(voice.say(text, speaker, pair[0]))
        for kind, speech, meant in (
            ("halves", marked[-1], pair),
            ("one emotion", whole[-1], pair[:1] * 2),
        ):
            cut = round(speech.words[middle].start * speech.sample_rate)
            for audio, emotion in zip(np.split(speech.audio, [cut]), meant, strict=True):
                odds = judge.probabilities(Speech(audio, speech.sample_rate))
                right[kind].append((emotion, max(odds, key=odds.get) == emotion))
    print(f"The judge is on layer {settings.layer} of {settings.model}")
    errors = WordErrors(WHISPER_BASE)
    for (kind, own), spoken in zip(right.items(), (marked, whole), strict=True):
        each = {
            e: f"{np.mean([hit for meant, hit in own if meant == e]):.0%}"
            for e in voice.emotions[1:]
        }
        named, wer = np.mean([hit for _, hit in own]), errors.rate(errors.hear(spoken), texts)
        print(f"{kind}: {named:.1%} of {len(own)} halves named {each}, WER {wer:.1%}")


if __name__ == "__main__":
    tune_process()
    main(*sys.argv[1:])
