"""Lay out the corpus's own test clips as a system's are, and list them for outside systems."""

from pathlib import Path

from affetto.audio.waveform import unclipped
from affetto.corpus.manifest import read_manifest
from affetto.corpus.recordings import Recordings
from affetto.files import write_rows
from affetto.pipeline.work import Work
from affetto.scoring.clips import write_spoken
from affetto.scoring.script import held_out_script, prompts
from affetto.spreadsheets import write_csv


def run(work: Work, split: Path, features: Path, neutral: bool) -> None:
    corpus, recordings = read_manifest(split), Recordings(features)

    def saved(clip_id: str, file: str) -> str:
        if not (work.out / file).exists():
            speech = recordings[clip_id]
            speech._replace(audio=unclipped(speech.audio)).save(work.out / file, synthetic=False)
        return file

    script, rows = held_out_script(corpus, neutral), []
    for clip, (prompt, plain) in zip(script, prompts(corpus, script), strict=True):
        saved(clip.id, clip.file)
        rows.append(
            {"id": clip.id, "speaker": clip.speaker, "emotion": clip.emotion, "text": clip.text}
            | {"reference": saved(prompt.id, f"references/{prompt.id}.wav")}
            | {"reference_text": prompt.text}
            | {"neutral_reference": saved(plain.id, f"references/{plain.id}.wav")}
        )
    write_spoken(work.out, script)
    write_rows(work.out / "test_list.jsonl", rows)
    write_csv(work.out / "test_list.csv", [rows[0], *(row.values() for row in rows)])
