from itertools import combinations

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from affetto.align.mas import collapsed_share, search
from affetto.align.refit import align_clip, fit_prior, refitted
from affetto.errors import AffettoError


@given(st.integers(1, 5), st.integers(0, 5), st.integers(0, 999))
def test_the_path_is_the_best_of_all(tokens, spare, seed):
    frames = tokens + spare
    scores = np.random.default_rng(seed).standard_normal((frames + 2, tokens + 2), np.float32)

    def total(durations):
        return scores[np.arange(frames), np.repeat(np.arange(tokens), durations)].sum()

    every = [np.diff([0, *cuts, frames]) for cuts in combinations(range(1, frames), tokens - 1)]
    found = search(scores[None], np.array([frames]), np.array([tokens]))[0]
    assert found.tolist() == [*max(every, key=total), 0, 0]


@pytest.mark.parametrize("ties", [False, True])
def test_matches_upstream(peer, ties):
    from matcha.utils.monotonic_align import maximum_path

    random = np.random.default_rng(0)
    tokens = random.integers(1, 90, 32)
    frames = tokens + random.integers(0, 200, 32)
    scores = random.standard_normal((32, frames.max(), tokens.max()), np.float32)
    scores = scores.round() if ties else scores
    time, text = np.indices(scores.shape[1:])
    mask = (time < frames[:, None, None]) & (text < tokens[:, None, None])
    path = maximum_path(*(torch.from_numpy(a).float().mT.contiguous() for a in (scores, mask)))
    np.testing.assert_array_equal(search(scores, frames, tokens), path.sum(2))


def test_fewer_frames_than_tokens_is_refused():
    with pytest.raises(AffettoError, match="fewer frames than tokens"):
        search(np.zeros((1, 3, 5)), np.array([3]), np.array([5]))


def test_refitting_recovers_the_durations_of_an_unheard_voice():
    random = np.random.default_rng(0)
    warp = 0.25 * np.eye(16) + 0.2 * random.standard_normal((16, 16))
    priors = [random.standard_normal((21, 16)) for _ in range(30)]
    truth = [random.integers(1, 7, 21) for _ in priors]
    mels = [
        np.repeat(prior @ warp + 2, durations, 0)
        for prior, durations in zip(priors, truth, strict=True)
    ]

    def recovered(rounds):
        mapping = fit_prior(priors, mels, rounds)
        found = [align_clip(refitted(p, mapping), m) for p, m in zip(priors, mels, strict=True)]
        return np.mean(np.equal(found, truth))

    before, after = recovered(0), recovered(3)
    assert before < 0.6
    assert after > 0.95


def test_collapse_counts_a_symbol_with_its_blank():
    assert collapsed_share([np.array([9, 1, 1, 1, 3, 4, 1, 1, 1])]) == 0.5
