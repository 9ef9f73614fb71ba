"""Running the Montreal Forced Aligner.

Its dictionary is written from the backbone's own pronunciations, so no word is unknown to it.
"""

import os
import re
import subprocess
import zipfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from shutil import copyfile

from ruamel.yaml import YAML, YAMLError

from affetto.align.phones import phones_of, words_of
from affetto.audio.waveform import Speech, unclipped
from affetto.corpus.manifest import Utterance
from affetto.corpus.recordings import Recordings
from affetto.errors import AffettoError
from affetto.progress import log, progress

SAMPLE_RATE = 16_000
# Any other recipe is MFA's whole schedule, up to speaker-adapted triphones.
RECIPES = {"monophone": "training: [{monophone: {num_iterations: 20, max_gaussians: 500}}]"}


class Mfa:
    """`prefix` is its conda environment. All that it writes stays under `scratch`."""

    def __init__(
        self,
        prefix: Path,
        scratch: Path,
        threads: int,
        clips: Sequence[Utterance],
        recordings: Recordings,
    ) -> None:
        """Files and words go by number, since MFA would split and fold names by its own rules."""
        self.prefix, self.scratch, self.threads = prefix, scratch.absolute(), threads
        words: dict[str, int] = {}
        speakers: dict[str, int] = {}
        for number, clip in enumerate(progress(clips, "Writing MFA's corpus")):
            home = self.scratch / "corpus" / f"s{speakers.setdefault(clip.speaker, len(speakers))}"
            audio = unclipped(recordings[clip.id].at(SAMPLE_RATE))
            Speech(audio, SAMPLE_RATE).save(home / f"{number}.wav")
            said = (f"w{words.setdefault(word, len(words))}" for word in words_of(clip.phonemes))
            (home / f"{number}.lab").write_text(" ".join(said))
        (self.scratch / "words.dict").write_text(
            "".join(
                f"w{number}\t{' '.join(phone.name for phone in phones_of(word)) or 'spn'}\n"
                for word, number in words.items()
            )
        )
        self.clips, self.words, self.speakers = clips, list(words), len(speakers)

    def train(self, recipe: str) -> Path:
        options = []
        if recipe in RECIPES:
            (self.scratch / "recipe.yaml").write_text(RECIPES[recipe])
            options = ["--config_path", "recipe.yaml"]
        self._run("train", "corpus", "words.dict", "trained.zip", *options)
        return self.scratch / "trained.zip"

    def align(self, model: Path) -> Iterator[tuple[Utterance, str]]:
        """Each clip that it could align, with its TextGrid."""
        require_inert(model)
        copyfile(model, self.scratch / "acoustic.zip")
        # With its default beams, MFA leaves some clips out without a word.
        beams = ["--beam", "100", "--retry_beam", "400"]
        self._run("align", "corpus", "words.dict", "./acoustic.zip", "aligned", *beams)
        for file in sorted(self.scratch.glob("aligned/**/*.TextGrid")):
            named = re.sub(r'(?<=")w(\d+)(?=")', lambda m: self.words[int(m[1])], file.read_text())
            yield self.clips[int(file.stem)], named

    def _run(self, command: str, *arguments: str) -> None:
        log.info("Running mfa %s", command)
        # MFA divides its work by speaker, unless told that there is only one.
        alone = ["--single_speaker"] if self.speakers == 1 else []
        jobs = self.threads if alone else min(self.threads, self.speakers)
        common = ["--num_jobs", str(jobs), "--clean", "--no_use_postgres", "--quiet", *alone]
        environment = {name: v for name, v in os.environ.items() if not name.startswith("PYTHON")}
        environment |= {
            "PATH": f"{self.prefix / 'bin'}{os.pathsep}{os.environ['PATH']}",
            "MFA_ROOT_DIR": str(self.scratch / command),
        }
        done = subprocess.run(
            [self.prefix / "bin/mfa", command, *arguments, *common],
            cwd=self.scratch,
            env=environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        if done.returncode:
            raise AffettoError(
                f"mfa {command} failed. An acoustic model must have ARPAbet phones, and training "
                f"one takes a few minutes of speech at least. MFA said:\n{done.stdout[-1500:]}"
            )


def require_inert(model: Path) -> None:
    """MFA reads a model's YAML files with a loader that can run code."""
    try:
        with zipfile.ZipFile(model) as archive:
            for name in archive.namelist():
                if name.lower().endswith((".yaml", ".yml")):
                    YAML(typ="safe", pure=True).load(archive.read(name))
    except (zipfile.BadZipFile, YAMLError) as error:
        raise AffettoError(
            f"{model} is not an MFA acoustic model that is safe to load. Name its .zip as published."
        ) from error
