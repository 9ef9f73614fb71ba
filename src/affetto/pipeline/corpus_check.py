"""`affetto check`: reading a whole corpus, and predicting whether a run would accept it."""

from pathlib import Path

from affetto.audio.waveform import Speech
from affetto.corpus.check import CorpusReport
from affetto.corpus.listing import corpora_in, list_clips, recognise
from affetto.corpus.manifest import LeftOut, Utterance, require_neutral
from affetto.corpus.quality import flaws, shortages
from affetto.corpus.settings import CorpusSettings
from affetto.errors import AffettoError
from affetto.pipeline.creation import read_experiment
from affetto.pipeline.validation import (
    Requirements,
    apply_transcripts,
    inspect_clips,
    validate_corpus,
)
from affetto.pipeline.workspace import PARAMS, read_params
from affetto.places import transcripts_file

OWN_EXPERIMENT = "my_voice"
EMOTIONAL_CORPORA = ("esd", "ravdess", "tess")
MIN_CLIP_COUNT = 3  # one each for training, validation and the test
NO_HEADER_WARNING = (
    "metadata.csv has no header row, so it is read as corpus.name ljspeech; for my_voice, add "
    "one, such as file,text,emotion"
)


def check_corpus(directory: Path) -> CorpusReport:
    """Validate against the workspace's experiment if it reads this kind of corpus, else a default."""
    name = recognise(directory)
    clips, left_out = list_clips(directory, name)
    params = read_params() if PARAMS.exists() else None
    if params and params.corpus.name == name:
        clips = apply_transcripts(directory, clips, transcripts_file())
    else:
        params = read_experiment(OWN_EXPERIMENT, None) if name == "own" else None
    if params:
        requirements = Requirements.from_params(params)
    else:
        needs_emotions = name in EMOTIONAL_CORPORA
        requirements = Requirements(CorpusSettings(name=name), needs_emotions=needs_emotions)

    warnings: list[str] = []

    def add_quality_warnings(clip: Utterance, speech: Speech) -> None:
        warnings.extend(f"{clip.file} is {flaw}" for flaw in flaws(speech))

    entries = inspect_clips(
        directory, clips, requirements.mel, add_quality_warnings if name == "own" else None
    )
    entries_by_id = {clip.id: entry for clip, entry in zip(clips, entries, strict=True)}
    error = None
    try:
        selected, _ = validate_corpus(
            directory,
            (clips, left_out),
            requirements,
            lambda chosen: [entries_by_id[clip.id] for clip in chosen],
        )
        if not params:
            _check_any_split_possible(selected)
    except AffettoError as failure:
        subject = f"The experiment '{params.experiment}'" if params else "A run"
        error = f"{subject} would fail on this corpus. {failure}"

    usable = [entry for entry in entries if isinstance(entry, Utterance)]
    left_out += [entry for entry in entries if isinstance(entry, LeftOut)]
    if name == "own":
        warnings = [*shortages(usable), *sorted(warnings)]
    elif name == "ljspeech" and name not in corpora_in(directory):
        warnings = [NO_HEADER_WARNING]
    return CorpusReport(name, usable, left_out, warnings, error)


def _check_any_split_possible(clips: list[Utterance]) -> None:
    require_neutral(clips, {clip.speaker for clip in clips})
    if len(clips) < MIN_CLIP_COUNT:
        raise AffettoError(
            f"It has {len(clips)} usable clips, and a split needs at least {MIN_CLIP_COUNT}."
        )
