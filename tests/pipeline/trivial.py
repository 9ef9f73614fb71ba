"""The body that tests give every step. Its output depends on all of its inputs."""

import hashlib
import json
import os
import time
from pathlib import Path


def describe(value):
    if isinstance(value, dict):
        return {name: describe(member) for name, member in value.items()}
    if isinstance(value, Path):
        files = [value] if value.is_file() else sorted(value.rglob("*.txt"))
        files += sorted(value.glob("*.wav")) if value.name == "tess" else []
        return [hashlib.md5(file.read_bytes()).hexdigest() for file in files]
    return repr(value)


def fetch(wanted):
    with Path(os.environ["TRIVIAL_CONTROL"], "fetched").open("a") as fetched:
        print(wanted.name, file=fetched)


def run(work, **arguments):
    step, control = work.out.name.partition("-")[0], Path(os.environ["TRIVIAL_CONTROL"])
    with (control / "ran").open("a") as ran:
        print(step, file=ran)
    while (control / f"hold-{step}").exists():
        (control / "held").touch()
        time.sleep(0.05)
    if (control / f"fail-{step}").exists():
        work.checkpoint.parent.mkdir(exist_ok=True)
        work.checkpoint.touch()
        raise RuntimeError("told to fail")
    # A file with this name stands for another version of a library that only this step uses.
    version = (control / f"upgrade-{step}").exists()
    result = hashlib.md5(json.dumps([describe(arguments), version]).encode()).hexdigest()
    if step == "features":
        rounding = " with other rounding" if (control / "other-cpu").exists() else ""
        (work.out / "audio.bin").write_text(f"corpus audio {result}{rounding}")
    if step == "train":
        assert "features" not in arguments or any(arguments["features"].rglob("audio.bin"))
    (work.out / "result.txt").write_text(result)
    if step == "report":
        number = int(result[:6], 16) / 16**6
        for name in ("metrics", "gap_closed", "free_sentences"):
            (work.out / f"{name}.json").write_text(
                json.dumps({"matcha_dtrf": {"wer": {"value": number}}})
            )
        (work.out / "curves").mkdir()
        (work.out / "curves/matcha_dtrf.json").write_text(json.dumps([{"step": 0, "loss": number}]))
