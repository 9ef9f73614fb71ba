"""Which outputs hold corpus audio, or features from which it can be reconstructed.

By default DVC does not track these files, so a clone has their jobs' stamps without them.
"""

from pathlib import PurePosixPath

from affetto.pipeline.job import FOLDERS, Job

# By step: patterns relative to the job's output directory.
AUDIO_OUTPUTS = {
    "render": ["**/*.wav"],
    "features": ["**/audio.bin", "**/mels.bin"],
    "takes": ["**/signals.bin"],
    "recordings": ["**/*.wav"],
    "analyse": ["**/analyses.bin"],
    "report": ["**/with_recordings_*.html"],
}
# These depend on the steps above, and can run without their audio.
STEPS_WITHOUT_AUDIO_INPUT = {"split", "gather", "tempo", "time", "ratings", "report", "track"}


def is_corpus_audio(step: str, name: str) -> bool:
    """Return whether the output `name` of `step` holds corpus audio."""
    return any(PurePosixPath(name).full_match(pattern) for pattern in AUDIO_OUTPUTS.get(step, ()))


def get_audio_dependencies(job: Job) -> list[Job]:
    """Return the jobs whose corpus audio `job` reads."""
    if job.step in STEPS_WITHOUT_AUDIO_INPUT:
        return []
    return [need for need in job.needs if need.step in AUDIO_OUTPUTS]


def list_ignore_patterns() -> list[str]:
    """Return the patterns for `.dvcignore`."""
    return [
        f"/results/{FOLDERS[step].removesuffix('/{name}')}/{pattern}"
        for step, patterns in AUDIO_OUTPUTS.items()
        for pattern in patterns
    ]
