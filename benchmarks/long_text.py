"""python -m benchmarks.long_text VOICE SENTENCES [SPEAKER]: long texts against single sentences."""

import json
import os
import re
import subprocess
import sys
from itertools import accumulate, pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import affetto
from affetto.audio.waveform import Speech, read_audio
from affetto.memory import tune_process
from affetto.scoring.recognition import WordErrors
from affetto.scoring.settings import WHISPER_BASE

HEARD_TOGETHER, FEWEST_WORDS = 4, 24  # sentences; or those to twice as many words. Both fit 30 s
SHORT, LONG, LONG_AND_BARE = 500, 5000, 1500  # words


def command(voice, speaker, text):
    """Its peak memory in MB, its speech, and its words' times."""
    with TemporaryDirectory() as folder:
        file, audio, timings = (Path(folder, name) for name in ("in.txt", "out.wav", "words.json"))
        file.write_text(text)
        files = "--file", file, "-o", audio, "--timings", timings
        process = subprocess.Popen(
            ["affetto", "say", "--voice", voice, "--speaker", speaker, *files]
        )
        _, status, usage = os.wait4(process.pid, 0)
        assert not status
        speech, timed = read_audio(audio), json.loads(timings.read_text())
    assert [word["word"] for word in timed] == text.split()
    return round(usage.ru_maxrss / 1024), speech, timed


def parts(speech, timed):
    """Clips for Whisper, with their texts. They are cut at pauses, or a word would be cut too."""
    ends, starts = (np.array([word[edge] for word in timed]) for edge in ("end", "start"))
    gaps, cuts = starts[1:] - ends[:-1], [0]
    while (least := cuts[-1] + FEWEST_WORDS) + FEWEST_WORDS < len(timed):
        cuts.append(least + 1 + gaps[least : least + FEWEST_WORDS].argmax())
    samples = [round((ends[n - 1] + starts[n]) / 2 * speech.sample_rate) for n in cuts[1:]]
    clips = [speech._replace(audio=own) for own in np.split(speech.audio, samples)]
    words = [word["word"] for word in timed]
    return clips, [" ".join(words[a:b]) for a, b in pairwise([*cuts, None])]


def main(voice, file, speaker=None):
    sentences = Path(file).read_text().splitlines()
    counts = list(accumulate(len(sentence.split()) for sentence in sentences))
    short, long, shorter = np.searchsorted(counts, [SHORT, LONG, LONG_AND_BARE]) + 1
    speaker = speaker or next(iter(json.loads(Path(voice, "voice.json").read_text())["speakers"]))
    bare = [re.sub(r"[.,;:?!]", "", sentence) for sentence in sentences[:shorter]]
    texts = {"punctuated": sentences[:long], "bare": bare, "lower": [*map(str.lower, bare)]}
    runs = {}
    # All are spoken first, since a child's peak memory starts from its parent's.
    for name, own in texts.items():
        least, *_ = command(voice, speaker, " ".join(own[:short]))
        most, *runs[name] = command(voice, speaker, " ".join(own))
        words = counts[short - 1], counts[len(own) - 1]
        print(f"{name}: {least} MB at {words[0]} words, {most} MB at {words[1]}", flush=True)
    loaded, errors = affetto.load(voice), WordErrors(WHISPER_BASE)
    for name, own in texts.items():
        groups = [own[n : n + HEARD_TOGETHER] for n in range(0, len(own), HEARD_TOGETHER)]
        clips, said = parts(*runs[name])
        print(f"{name}: WER {errors.rate(errors.hear(clips), said):.2%}", flush=True)
        if name != "lower":  # whose sentences sound as the bare ones do
            alone = [np.concatenate(loaded.say_many(group, speaker)) for group in groups]
            heard = errors.hear([Speech(audio, loaded.sample_rate) for audio in alone])
            print(f"{name}, singly: {errors.rate(heard, [*map(' '.join, groups)]):.2%}", flush=True)


if __name__ == "__main__":
    tune_process()
    main(*sys.argv[1:])
