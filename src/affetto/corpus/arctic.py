"""CMU ARCTIC: `cmu_us_slt_arctic/wav/arctic_a0001.wav`, with prompts in `etc/txt.done.data`."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from affetto.corpus.folders import audio_files, read_text, stem
from affetto.corpus.manifest import NEUTRAL, LeftOut, Utterance

NAME = re.compile(r"arctic_[ab]\d{4}")
PROMPT = re.compile(r'\(\s*(\S+)\s+"(.*)"\s*\)')


def select_text_files(files: Iterable[str]) -> list[str]:
    return [file for file in files if f"/{file}".lower().endswith("/etc/txt.done.data")]


def read(folder: Path) -> Iterator[Utterance | LeftOut]:
    homes = defaultdict(list)
    for file in audio_files(folder):
        if Path(file).parent.name.lower() == "wav":  # `orig` has the takes with a laryngograph
            homes[Path(file).parents[1]].append(file)
        else:
            yield LeftOut(file, "not in a wav directory", fault=False)
    for home, files in homes.items():
        speaker = (folder.absolute() / home).name.lower()
        speaker = speaker.removeprefix("cmu_us_").removesuffix("_arctic")
        listing = folder / home / "etc" / "txt.done.data"
        prompts = PROMPT.findall(read_text(listing)) if listing.exists() else []
        texts = {name.lower(): text.strip() for name, text in prompts}
        for file in files:
            if (name := stem(file)) in texts:
                yield Utterance(f"{speaker}_{name}", speaker, NEUTRAL, texts[name], name, file)
            else:
                yield LeftOut(file, "no prompt in etc/txt.done.data", speaker)
        for name in sorted(texts.keys() - set(map(stem, files))):
            yield LeftOut((home / "wav" / name).as_posix(), "no audio", speaker)
