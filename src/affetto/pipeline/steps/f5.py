"""Have F5-TTS, in an environment of its own, speak each test clip from its reference."""

import os
import subprocess
from pathlib import Path
from zlib import crc32

from affetto.downloads.hub import hub_folder
from affetto.errors import AffettoError
from affetto.files import read_rows, write_json
from affetto.pipeline.steps import gather
from affetto.pipeline.work import Work
from affetto.scoring.settings import VOCOS_FILES, F5Settings


def run(
    work: Work, recordings: Path, environment: Path, script: Path, settings: F5Settings
) -> None:
    (spoken := work.scratch / "spoken").mkdir()
    model = {
        "model": settings.architecture,
        "ckpt_file": str(hub_folder(settings.model, [settings.file]) / settings.file),
        "vocoder_local_path": str(hub_folder(settings.vocoder, VOCOS_FILES)),
    }
    calls = [
        {
            "ref_file": str(recordings / row["reference"]),
            "ref_text": row["reference_text"],
            "gen_text": row["text"],
            "nfe_step": settings.steps,
            "seed": crc32(f"{settings.seed} {row['speaker']} {row['text']}".encode()),
            "file_wave": str(spoken / f"{row['id']}.wav"),
        }
        for row in read_rows(recordings / "test_list.jsonl")
    ]
    write_json(work.scratch / "calls.json", {"model": model, "calls": calls})
    done = subprocess.run(
        [environment / "bin/python", "-I", script, work.scratch / "calls.json"],
        env=os.environ
        | {"PATH": f"{environment / 'bin'}{os.pathsep}{os.environ['PATH']}"},  # FFmpeg
        capture_output=True,
        text=True,
    )
    if done.returncode:
        raise AffettoError(f"F5-TTS failed in {environment}.\n{done.stderr.strip()[-1000:]}")
    gather.run(work, recordings, spoken)
