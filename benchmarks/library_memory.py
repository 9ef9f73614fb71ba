"""python -m benchmarks.library_memory VOICE [COUNT]: memory while a host program streams a long text.

It does not call `tune_process`, since a host program does not.
"""

import random
import re
import resource
import sys
from pathlib import Path

import affetto

SENTENCES = Path(affetto.__file__).parent / "assets/demo_sentences.txt"


def main(voice_directory, sentence_count=300):
    sentence_count = int(sentence_count)
    words = re.findall("[a-z]+", SENTENCES.read_text().lower())
    generator = random.Random(0)
    text = " ".join(
        " ".join(generator.sample(words, generator.randint(3, 18))).capitalize() + "."
        for _ in range(sentence_count)
    )
    voice = affetto.load(voice_directory)
    for count, _ in enumerate(voice.stream(text, emotion=voice.emotions[-1]), 1):
        if count % max(1, sentence_count // 10) == 0:
            peak_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
            print(f"{count} phrases: peak {peak_mb} MB", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
