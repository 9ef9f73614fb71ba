"""Give a text to each clip that came without one: the user's correction, or else Whisper's."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from affetto.corpus import transcripts
from affetto.corpus.manifest import (
    Utterance,
    read_left_out,
    read_manifest,
    sentence_key,
    write_left_out,
    write_manifest,
)
from affetto.corpus.recordings import read_clip
from affetto.errors import AffettoError
from affetto.pipeline.work import Work
from affetto.places import transcripts_file
from affetto.progress import log, progress


def run(work: Work, source: Path, corpus: Path, model: str, corrections: dict[str, str]) -> None:
    """`corrections` only enters the job's key: the table itself is matched against the audio."""
    clips = read_manifest(corpus)
    left_out = read_left_out(corpus)
    table_path = transcripts_file()
    rows = transcripts.read_transcripts(table_path)
    audio_hashes = hash_untranscribed_clips(source, clips)
    corrected_texts = transcripts.match_corrections(rows, audio_hashes)
    whisper_texts = {}
    if pending := [clip for clip in clips if not clip.text and clip.file not in corrected_texts]:
        from affetto.scoring.whisper import Recogniser  # seconds to import

        recognise = Recogniser(model)
        for clip in progress(pending, "Transcribing"):
            try:
                text = recognise([read_clip(source / clip.file)])[0]
                whisper_texts[clip.file] = " ".join(text.split())
            except AffettoError as error:
                left_out.append(clip.left_out(str(error)))
        log.warning("Whisper wrote %d texts. Check them in %s", len(whisper_texts), table_path)
    transcripts.update_transcripts(table_path, whisper_texts, audio_hashes)
    for row in rows:
        if row.is_corrected and row.file in whisper_texts:
            log.warning(
                "The correction in row %d of %s is not used: %s now has different audio",
                row.row_number,
                table_path.name,
                row.file,
            )
    kept = [
        clip._replace(transcribed=clip.file in whisper_texts)
        for clip in apply_texts(clips, whisper_texts | corrected_texts)
        if clip.text or clip.file in whisper_texts
    ]
    write_manifest(work.out, kept)
    write_left_out(work.out, left_out)


def hash_untranscribed_clips(source: Path, clips: Sequence[Utterance]) -> dict[str, str]:
    return {
        clip.file: transcripts.hash_audio(source / clip.file) for clip in clips if not clip.text
    }


def apply_texts(clips: Sequence[Utterance], texts: Mapping[str, str]) -> list[Utterance]:
    """Return `clips` with the text that `texts` has for their file, if any."""
    return [
        clip._replace(text=text, sentence=sentence_key(text))
        if (text := texts.get(clip.file))
        else clip
        for clip in clips
    ]
