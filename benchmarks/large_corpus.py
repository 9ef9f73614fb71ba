"""A dry run, and listing, over a corpus of 150,000 utterances in LibriTTS's shape.

python -m benchmarks.large_corpus. The audio files are empty: neither step opens them once hashed.
"""

import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

SPEAKERS, CLIPS_EACH = 1000, 150


def timed(label, folder, *arguments):
    start = time.perf_counter()
    command = [Path(sys.executable).with_name("affetto"), *arguments]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    print(f"{label}: {time.perf_counter() - start:.1f} s", flush=True)


with TemporaryDirectory() as scratch:
    corpus, workspace = Path(scratch, "corpus"), Path(scratch, "workspace")
    for speaker in range(SPEAKERS):
        (home := corpus / f"train-clean-360/{speaker}/1").mkdir(parents=True)
        for name in (f"{speaker}_1_000000_{clip:06}" for clip in range(CLIPS_EACH)):
            (home / f"{name}.wav").touch()
            for kind in ("normalized", "original"):
                (home / f"{name}.{kind}.txt").write_text(f"This is {name}.")
    timed("init", scratch, "init", workspace)
    (workspace / "config/large.yaml").write_text(
        (workspace / "config/demo.yaml").read_text().replace("name: demo", "name: libritts")
    )
    timed("use", workspace, "use", "large", "--corpus", corpus)
    timed("first dry run, which hashes", workspace, "run", "--dry-run")
    timed("the manifest", workspace, "run", "--until", "corpus")
    for _ in range(3):
        timed("dry run", workspace, "run", "--dry-run")
