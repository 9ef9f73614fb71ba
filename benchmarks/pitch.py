"""Each emotion's median pitch and pitch range in a finished run, less the recordings'.

python -m benchmarks.pitch WORKSPACE SYSTEM. A clip's range is from its 5th to its 95th percentile.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

from affetto.audio.pitch import pitch_track
from affetto.audio.waveform import read_audio
from affetto.scoring.clips import read_spoken


def measured(folder):
    """In semitones: the median over clips, for each part, speaker and emotion."""
    rows = []
    for clip, file in read_spoken(folder).items():
        if clip.strength == 1:
            tones = 12 * np.log2(pitch_track(read_audio(file))[1])
            low, median, high = np.nanpercentile(tones, [5, 50, 95])
            rows.append(clip._asdict() | {"median": median, "range": high - low})
    return pd.DataFrame(rows).groupby(["part", "speaker", "emotion"])[["median", "range"]].median()


if __name__ == "__main__":
    evaluation = Path(sys.argv[1], "results/evaluation")
    real, ours = (
        measured(evaluation / "recordings").loc["test"],
        measured(evaluation / "synthesis" / sys.argv[2]),
    )
    table = {
        "semitones": ours["median"] - real["median"],
        "range ratio": ours["range"] / real["range"],
    }
    print(pd.DataFrame(table).round(2).to_string())
