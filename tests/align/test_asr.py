"""Durations from StyleTTS 2's text aligner."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from affetto.align.intervals import durations_from, timing_of
from affetto.align.phones import phones_of
from affetto.corpus.manifest import read_manifest
from affetto.packs import Pack
from affetto.text.styletts2 import spelt
from tests import published
from tests.workspaces import MINIATURE, Workspace

PHONEMES = "sˈoʊ, fˈɑːɹ ɐwˈeɪ."


@given(st.lists(st.integers(4, 12), min_size=21, max_size=21))
def test_each_word_starts_where_its_first_symbol_does(frames):
    edges, symbols = np.cumsum(frames), spelt(PHONEMES)
    total = edges[-1] + 5
    durations = durations_from(timing_of(symbols, edges / 100, total / 100), PHONEMES, total, 100)
    assert durations.sum() == total
    for ours, theirs in zip(phones_of(PHONEMES), phones_of(symbols), strict=True):
        assert abs(durations[: 2 * ours.start + 1].sum() - edges[theirs.start]) <= (
            not ours.begins_word
        )


@pytest.mark.slow
def test_the_pipeline_adapts_on_it(peer, tmp_path):
    published.styletts2(aligner=tmp_path / "epoch_00080.pth")
    workspace = Workspace(tmp_path / "workspace")
    workspace.run("affetto", "init", ".")
    workspace.set(MINIATURE | {"align.name": "asr", "align.asr": str(tmp_path / "epoch_00080.pth")})
    workspace.run("affetto", "run", "--until", "adapt")
    durations = Pack(workspace / "results/training/align/main/durations")
    mels = Pack(workspace / "results/data/features/main/mels")
    clips = read_manifest(workspace / "results/data/split/main", "train", "validation")
    assert len(clips) == 20
    for clip in clips:
        own = durations[clip.id]
        assert (len(own), own.sum()) == (2 * len(clip.phonemes) + 1, len(mels[clip.id]))
    assert (workspace / "results/training/adapt/backbone.safetensors").exists()
