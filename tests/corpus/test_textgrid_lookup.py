"""Choosing among TextGrids that share a file name."""

import pytest
from praatio import textgrid

from affetto.align.textgrids import TextGrids
from affetto.corpus.manifest import Utterance
from affetto.errors import AffettoError


def write_textgrids(directory, names):
    for name in names:
        grid = textgrid.Textgrid()
        grid.addTier(textgrid.IntervalTier("phones", [(0, 1, name)]))
        (directory / name).mkdir()
        grid.save(str(directory / name / "1.TextGrid"), "long_textgrid", includeBlankSpaces=True)
    return TextGrids(directory)


def test_textgrid_in_the_clips_own_subdirectory_is_chosen(tmp_path):
    clip = Utterance("sad~1.wav", "me", "sad", "Go.", "go", "sad/1.wav")
    assert write_textgrids(tmp_path, ["sad", "ashamed"]).timing(clip).phones[0].label == "sad"


def test_speaker_does_not_match_part_of_another_name(tmp_path):
    clip = Utterance("x", "ann", "sad", "Go.", "go", "1.wav")
    with pytest.raises(AffettoError, match="2 TextGrids"):
        write_textgrids(tmp_path, ["joanna", "bob"]).timing(clip)
