import pytest
import torch
import torch.nn.functional as F

from affetto.audio.waveform import Speech
from affetto.scoring.speakers.ecapa import Ecapa
from tests import published
from tests.scoring.test_distortion import buzz


@torch.no_grad()
def test_it_matches_speechbrain_on_the_same_weights(peer, tmp_path):
    (features, theirs), ours = published.ecapa(tmp_path / "model"), Ecapa(str(tmp_path / "model"))
    embeddings = []
    for hertz in (110, 300):
        audio = torch.from_numpy(buzz(hertz).audio) * torch.linspace(0, 1, 6400) ** (hertz / 100)
        bands = features(audio[None])
        expected = F.normalize(theirs(bands - bands.mean(1, keepdim=True))[0])[0]
        embeddings.append(ours(Speech(audio.numpy(), 16000)))
        assert embeddings[-1] == pytest.approx(expected.numpy(), abs=1e-4)
    assert embeddings[0] != pytest.approx(embeddings[1], abs=1e-3)
