"""Lay out an outside system's folder of audio as our own systems' speech is."""

from pathlib import Path

from affetto.audio.waveform import unclipped
from affetto.errors import AffettoError
from affetto.pipeline.work import Work
from affetto.scoring.clips import read_spoken, write_spoken
from affetto.scoring.folders import by_stem, read_spoken_file


def run(work: Work, recordings: Path, folder: Path) -> None:
    script, files = read_spoken(recordings), by_stem(folder)
    if missing := [clip.id for clip in script if clip.id.lower() not in files]:
        raise AffettoError(
            f"{folder} lacks {len(missing)} of the {len(script)} test clips, such as "
            f"{', '.join(missing[:5])}. Make each row of {recordings / 'test_list.csv'}, named by its "
            "id; an empty file stands for a failure."
        )
    for clip in script:
        speech = read_spoken_file(files[clip.id.lower()])
        speech._replace(audio=unclipped(speech.audio)).save(work.out / clip.file)
    write_spoken(work.out, script)
