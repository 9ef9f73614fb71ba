"""python speak.py TEXT OUT.wav [EMOTION [STRENGTH [SPEAKER]]] [--overwrite]

pip install onnxruntime numpy soundfile phonemizer espeakng-loader
"""

import argparse
import hashlib
import json
import os
import re
import signal
import sys
import tempfile
from pathlib import Path

import espeakng_loader
import numpy as np
import onnxruntime
import soundfile
from phonemizer import phonemize
from phonemizer.backend.espeak.wrapper import EspeakWrapper

EspeakWrapper.set_library(espeakng_loader.get_library_path())
EspeakWrapper.set_data_path(espeakng_loader.get_data_path())
VOICE = json.loads(Path(__file__).with_name("voice.json").read_bytes())
SESSION = onnxruntime.InferenceSession(Path(__file__).with_name("voice.onnx"))


def to_tokens(sentence: str) -> list[int]:
    sounds = phonemize(sentence, strip=True, preserve_punctuation=True, with_stress=True)
    if spellings := VOICE["spellings"]:
        longest_first = "|".join(sorted(spellings, key=len, reverse=True))
        sounds = re.sub(longest_first, lambda found: spellings[found[0]], sounds)
    if unknown := set(sounds) - VOICE["symbols"].keys():
        raise ValueError(f"The voice has no symbol {min(unknown)!r}. Remove it from the text.")
    ids = [VOICE["symbols"][sound] for sound in sounds]
    return (
        [0, *(n for own in ids for n in (own, 0))]
        if VOICE["blank_between_symbols"]
        else [0, *ids, 0]
    )


def speak(
    sentence: str, emotion: str = "neutral", strength: float = 1, speaker: str = ""
) -> np.ndarray:
    inputs = {
        "tokens": np.array(to_tokens(sentence)),
        "speaker": np.array(VOICE["speakers"].index(speaker) if speaker else 0),
        "emotion": np.eye(len(VOICE["emotions"]), dtype="float32")[
            VOICE["emotions"].index(emotion)
        ],
        "strength": np.array(float(strength), "float32"),
        "rate": np.array(1, "float32"),
        "noise": np.random.default_rng(0).standard_normal(1_000_003, "float32"),
    }
    return SESSION.run(None, {own.name: inputs[own.name] for own in SESSION.get_inputs()})[0]


def get_record_path(output: Path) -> Path:
    """Return the file that holds the SHA-256 of what Affetto or this program wrote at `output`."""
    state_directory = Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state")
    name = hashlib.sha256(os.fsencode(output.resolve())).hexdigest()
    return state_directory / "affetto/outputs" / name


def hash_file(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


def is_replaceable(output: Path) -> bool:
    if not output.exists() or not output.stat().st_size:
        return True
    record = get_record_path(output)
    return record.is_file() and record.read_text() == hash_file(output)


def write_audio(output: Path, sentences: list[np.ndarray]) -> None:
    """Replace `output` only once the new file is complete, and record its hash."""
    with tempfile.TemporaryDirectory(prefix=".", dir=output.parent) as directory:
        temporary_path = Path(directory, output.name)
        with soundfile.SoundFile(temporary_path, "w", VOICE["sample_rate"], 1) as file:
            file.comment = "Synthetic speech, made with Affetto"
            for audio in sentences:
                file.write(audio)
        temporary_path.replace(output)
    try:
        get_record_path(output).parent.mkdir(parents=True, exist_ok=True)
        get_record_path(output).write_text(hash_file(output))
    except OSError:  # with a read-only home directory, replacing the output needs --overwrite
        pass


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("text")
    parser.add_argument("output", type=Path)
    parser.add_argument("emotion", nargs="?", default="neutral", choices=VOICE["emotions"])
    parser.add_argument("strength", nargs="?", default=1.0, type=float)
    parser.add_argument("speaker", nargs="?", choices=VOICE["speakers"])
    parser.add_argument("--overwrite", action="store_true")
    arguments = parser.parse_args()
    if not arguments.text.strip():
        raise ValueError("The text is empty. Give at least one word to speak.")
    if not 0 <= arguments.strength <= 3:
        raise ValueError(f"The strength is {arguments.strength}. Give a number from 0 to 3.")
    if not (arguments.overwrite or is_replaceable(arguments.output)):
        raise ValueError(
            f"This program did not write {arguments.output}, or it has changed since. "
            "Choose another output path, or pass --overwrite."
        )
    sentences = [
        speak(sentence, arguments.emotion, arguments.strength, arguments.speaker)
        for sentence in re.split(r"(?<=[.!?])\s+", arguments.text.strip())
    ]
    if not all(np.isfinite(audio).all() for audio in sentences):
        raise ValueError("Synthesis produced NaN or Inf samples. Use a lower strength.")
    write_audio(arguments.output, sentences)


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        main()
    except (OSError, ValueError, soundfile.SoundFileError) as error:
        sys.exit(f"Error: {error}")
