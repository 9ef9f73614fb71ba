"""`affetto score`, and how silence is scored."""

import json

import numpy as np
import pytest
import soundfile
from typer.testing import CliRunner

from affetto.audio.waveform import Speech
from affetto.cli.main import app
from affetto.errors import AffettoError
from affetto.scoring.folders import score_folders
from tests.scoring.test_distortion import buzz

BOTH = ["mcd", "log_f0_rmse"]


@pytest.fixture
def folders(tmp_path):
    for name, hertz in {"a": 110, "b": 170, "lone": 200}.items():
        buzz(hertz).save(tmp_path / f"real/{name}.wav")
    Speech(buzz(110).at(48000), 48000).save(tmp_path / "ours/A.flac")
    Speech(buzz(170).at(22050), 22050).save(tmp_path / "ours/deeper/b.wav")
    buzz(90).save(tmp_path / "ours/extra.ogg")
    return tmp_path / "real", tmp_path / "ours"


def test_a_folder_against_itself_has_no_distortion(folders):
    scored = score_folders(folders[1], folders[1], BOTH)
    assert scored == (dict.fromkeys(BOTH, {"value": 0, "low": 0, "high": 0}), 3, [], [])


def test_files_pair_across_formats_and_rates_and_the_rest_are_listed(folders):
    options = ["score", "--reference", str(folders[0]), "--synthesis", str(folders[1]), "--json"]
    done = CliRunner().invoke(app, options)
    scores = json.loads(done.stdout)
    assert scores["mcd"]["value"] < 1
    assert scores["log_f0_rmse"]["value"] < 0.02
    assert [line.rpartition("/")[2] for line in done.stderr.splitlines()] == [
        "extra.ogg",
        "lone.wav",
    ]


@pytest.mark.parametrize("samples", [None, 0, 8000])
def test_silent_or_empty_speech_makes_the_mean_worse(folders, samples):
    before, failed = score_folders(*folders, BOTH), folders[1] / "lone.wav"
    failed.touch() if samples is None else soundfile.write(failed, np.zeros(samples), 16000)
    after = score_folders(*folders, BOTH)
    assert (after.pairs, after.failed) == (3, [failed])
    assert all(after.metrics[m]["value"] > before.metrics[m]["value"] + 0.9 for m in BOTH)


@pytest.mark.parametrize(
    ("file", "content", "message"),
    [
        ("ours/a.wav", b"", "have one name"),
        ("ours/lone.wav", b"text", "Cannot score .*lone.wav .unreadable"),
        ("real/a.wav", b"", "reference .*a.wav is silent"),
    ],
)
def test_a_fault_names_its_file(folders, tmp_path, file, content, message):
    (tmp_path / file).write_bytes(content)
    with pytest.raises(AffettoError, match=message):
        score_folders(*folders, BOTH)
