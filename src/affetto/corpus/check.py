"""The listing that `affetto check` prints."""

from collections import Counter
from typing import Any, NamedTuple

from tabulate import tabulate

from affetto.corpus.manifest import LeftOut, Utterance

SHOWN = 30


class CorpusReport(NamedTuple):
    name: str
    clips: list[Utterance]
    left_out: list[LeftOut]
    warnings: list[str]  # about one's own recordings
    error: str | None  # what would stop a run

    def as_json(self) -> dict[str, Any]:
        fields = ("id", "speaker", "emotion", "text", "seconds", "sentence", "file")
        return {
            "corpus": self.name,
            "utterances": [
                {field: getattr(clip, field) for field in fields} for clip in self.clips
            ],
            "left_out": [{"file": loss.file, "reason": loss.reason} for loss in self.left_out],
            "warnings": self.warnings,
            "error": self.error,
        }

    def as_text(self) -> str:
        counts, minutes = Counter((c.speaker, c.emotion) for c in self.clips), Counter[str]()
        for clip in self.clips:
            minutes.update({clip.speaker: clip.seconds / 60})
        emotions = sorted({clip.emotion for clip in self.clips})
        rows = [
            [
                speaker,
                *(counts[speaker, emotion] for emotion in emotions),
                f"{minutes[speaker]:.1f}",
            ]
            for speaker in sorted(minutes)
        ]
        lines = [
            f"{self.name}: {len(self.clips)} clips, {minutes.total():.1f} minutes\n",
            tabulate(rows, ["speaker", *emotions, "minutes"], disable_numparse=True),
        ]
        if foreign := sorted({clip.speaker for clip in self.clips if clip.language != "en"}):
            lines.append(f"\nNot in English, so a run passes them over: {', '.join(foreign)}")
        if unwritten := sum(not clip.text for clip in self.clips):
            lines.append(f"\n{unwritten} clips have no text, so a run has Whisper write it.")
        if self.warnings:
            lines.append(f"\nWarnings: {len(self.warnings)}")
            lines += _first(self.warnings)
        lines.append(f"\nLeft out: {len(self.left_out)}")
        lines += _first([f"{loss.file}: {loss.reason}" for loss in self.left_out])
        return "\n".join(lines)


def _first(items: list[str]) -> list[str]:
    rest = [f"and {len(items) - SHOWN} more, which --json lists"] if len(items) > SHOWN else []
    return [f"  {item}" for item in (*items[:SHOWN], *rest)]
