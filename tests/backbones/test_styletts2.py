"""Each module and loss against the `styletts2` package's, with the same random weights."""

from collections import defaultdict
from types import SimpleNamespace
from unittest.mock import patch

import pytest
import torch
import transformers
from torch.nn.utils.rnn import pad_sequence
from torch.testing import assert_close

from affetto.adapters.settings import Additions
from affetto.adapters.styletts2 import System
from affetto.backbones.styletts2.full import published
from affetto.backbones.styletts2.full.diffusion import Condition
from affetto.backbones.styletts2.full.features import energy, input_mel
from affetto.backbones.styletts2.full.settings import FullShape, StyleSampling
from affetto.backbones.styletts2.full.style_encoder import FEWEST_INSTANTS
from affetto.backbones.styletts2.kokoro import Score
from affetto.errors import AffettoError
from affetto.text.styletts2 import to_tokens
from affetto.text.symbols import SYMBOLS
from affetto.training.styletts2 import losses
from affetto.training.styletts2.slm import hidden_states
from benchmarks.peer_styletts2 import import_styletts2, published_styletts2
from tests.models import randomised

pytestmark = pytest.mark.filterwarnings("ignore:At least one mel", "ignore:dropout option")
BERT = {
    "hidden_size": 32,
    "num_attention_heads": 2,
    "intermediate_size": 48,
    "num_hidden_layers": 2,
}
SHAPE = FullShape(bert_channels=32, bert_heads=2, bert_inner=48, bert_layers=2, slm_channels=3 * 16)


def close(ours, theirs):
    assert_close(ours, theirs, atol=1e-4, rtol=0)


@pytest.fixture(autouse=True)
def _no_gradients():
    # The package asks a CPU tensor for its GPU's number.
    with torch.no_grad(), patch("torch.Tensor.get_device", lambda tensor: tensor.device):
        yield


@pytest.fixture(scope="module")
def theirs(peer):
    torch.manual_seed(0)
    nets = published_styletts2(BERT, slm_channels=16, slm_layers=3)
    with torch.no_grad():
        for net in nets.values():
            randomised(net)
        for _ in range(10):  # spectral norms and batch norms start with no estimate
            for name in ("style_encoder", "predictor_encoder", "pitch_extractor"):
                nets[name].train()(torch.randn(1, 1, 80, FEWEST_INSTANTS if "enc" in name else 4))
    return SimpleNamespace(**{name: net.eval() for name, net in nets.items()})


def parallel(net, prefix="module."):
    return {prefix + name: tensor for name, tensor in net.state_dict().items()}


@pytest.fixture(scope="module")
def ours(theirs, tmp_path_factory):
    """Loaded from a checkpoint as the authors' training saves one."""
    file = tmp_path_factory.mktemp("styletts2") / "epochs_2nd.pth"
    torch.save({"net": {name: parallel(net) for name, net in vars(theirs).items()}}, file)
    model, teachers = published.load_checkpoint(file, SHAPE)
    file.unlink()
    return SimpleNamespace(
        model=model, **dict([*model.named_children(), *teachers.named_children()])
    )


@pytest.fixture
def sounds():
    return 0.1 * torch.randn(2, 2, 2400)


def test_the_mel_and_its_energy(peer, sounds):
    package = import_styletts2()
    mel = package.torchaudio.transforms.MelSpectrogram(
        n_mels=80, n_fft=2048, win_length=1200, hop_length=300
    )(sounds[0])
    expected = ((1e-5 + mel[..., :-1]).log() + 4) / 4
    close(input_mel(sounds[0]), expected.mT)
    close(energy(expected.mT), package.utils.log_norm(expected[:, None]).mT)


@pytest.mark.parametrize("instants", [FEWEST_INSTANTS, 96])
def test_the_style_encoders(ours, theirs, instants):
    mel = torch.randn(2, instants, 80)
    halves = [net(mel.mT[:, None]) for net in (theirs.style_encoder, theirs.predictor_encoder)]
    close(ours.model.style(mel)[:, 0], torch.cat(halves, dim=1))


def test_the_text_modules_and_the_predictor(ours, theirs):
    tokens, style = torch.randint(178, (2, 7)), 0.2 * torch.randn(2, 128)
    lengths, padding = torch.tensor([7, 4]), torch.arange(7) >= torch.tensor([[7], [4]])
    context = theirs.bert_encoder(theirs.bert(tokens, attention_mask=(~padding).int()))
    one_frame_each = torch.eye(7, 4).expand(2, -1, -1)
    lasting, frames = theirs.predictor(context.mT, style, lengths, one_frame_each, padding)
    text, own = ours.model.encode(tokens[1, :4].numpy()), style[1:, None]
    close(text.states[0], theirs.text_encoder(tokens, lengths, padding)[1].T[:4])
    styled = ours.predictor.styled(text.context, own)
    close(ours.predictor.lasting(styled, own)[0], lasting[1, :4])
    contours = torch.stack(theirs.predictor.F0Ntrain(frames, style), dim=2)
    close(torch.cat(ours.predictor.contours(styled, own), dim=2)[0], contours[1])


def test_the_decoder(ours, theirs, request):
    """In float64, since random weights magnify float32's rounding to 4e-4."""
    for net in (ours.model, theirs.decoder):
        request.addfinalizer(net.double().float)
    states, style = torch.randn(1, 6, 512).double(), 0.2 * torch.randn(1, 128).double()
    pitch, loudness = torch.linspace(0, 200, 12)[None].double(), torch.randn(1, 12).double()
    with patch("torch.randn_like", lambda x: torch.randn(x.shape, generator=torch.Generator())):
        expected = theirs.decoder(states.mT, pitch, loudness, style)[0, 0]
    score = Score(states, pitch[..., None], loudness[..., None], style[None])
    assert 0.05 < expected.std() < 0.9
    close(ours.model.render(score, torch.Generator()), expected)


def condition(tokens=5):
    text, reference = torch.randn(2, tokens, 32), 0.2 * torch.randn(2, 1, 256)
    return Condition(text, reference, torch.ones(2, tokens, 1, dtype=torch.bool))


@pytest.mark.parametrize("guidance", [1, 2.5])
def test_the_sampler(ours, theirs, guidance):
    module, given = import_styletts2().sampler, condition()
    sampler = module.DiffusionSampler(
        theirs.diffusion.diffusion,
        sampler=module.ADPM2Sampler(),
        sigma_schedule=module.KarrasSchedule(1e-4, 3, 9),
        clamp=False,
    )
    sampled = ours.diffusion.sample(given, 5, guidance, torch.Generator().manual_seed(1))
    torch.manual_seed(1)
    options = {"embedding": given.text, "features": given.reference[:, 0]}
    close(sampled, sampler(torch.randn(2, 1, 256), 5, embedding_scale=guidance, **options))


def test_the_diffusion_loss(ours, theirs):
    given, style = condition(), 0.2 * torch.randn(2, 1, 256)
    torch.manual_seed(1)
    expected = theirs.diffusion.diffusion(
        style, embedding=given.text, features=given.reference[:, 0]
    )
    torch.manual_seed(1)
    close(ours.diffusion.loss(style, given), expected)


def test_padding_changes_no_style(ours):
    given, style, noise = condition(), torch.randn(2, 1, 256), torch.ones(2, 1, 1)
    short = Condition(given.text[:, :3], given.reference, given.counted[:, :3].clone())
    given.counted[:, 3:] = False
    close(*(ours.diffusion.denoised(style, noise, each, 2) for each in (given, short)))


def assert_aligns_alike(aligner, theirs):
    """Theirs takes one clip at a time here, since padding changes its output."""
    mels, tokens = (
        [torch.randn(n, 80) for n in (12, 30)],
        [torch.randint(178, (n,)) for n in (5, 3)],
    )
    for found, mel, own in zip(aligner(mels, tokens), mels, tokens, strict=True):
        with patch("torch.rand", torch.ones):  # or it hides tokens even outside training
            _, logits, attention = theirs.text_aligner(mel.T[None], None, own[None])
        close(found, (logits[0, :-1], attention[0, 1:]))


def test_the_aligner(ours, theirs):
    assert_aligns_alike(ours.aligner, theirs)
    close(type(ours.aligner)(SHAPE).listener.cosines, theirs.text_aligner.to_mfcc.dct_mat)


def test_the_pitch_extractor(ours, theirs):
    mel = torch.randn(2, 9, 80)
    close(ours.pitch_extractor(mel)[..., 0], theirs.pitch_extractor(mel.mT[:, None])[0])


def test_the_discriminators_and_their_losses(ours, theirs, sounds):
    package, heard = import_styletts2().losses, [ours.discriminators(audio) for audio in sounds]
    pair = sounds[:, :, None]
    close(heard[0], theirs.mpd(*pair)[2] + theirs.msd(*pair)[2])
    close(losses.generator_loss(*heard), package.GeneratorLoss(theirs.mpd, theirs.msd)(*pair))
    close(
        losses.discriminator_loss(*heard), package.DiscriminatorLoss(theirs.mpd, theirs.msd)(*pair)
    )
    assert losses.generator_loss(heard[0], heard[0]).isfinite()


def test_the_mel_loss(peer, sounds):
    real, spoken = sounds
    close(
        losses.mel_loss(real, spoken),
        import_styletts2().losses.MultiResolutionSTFTLoss()(spoken, real),
    )


def test_the_slm_losses(ours, theirs, sounds, tmp_path):
    sizes = {"hidden_size": 16, "intermediate_size": 16, "conv_dim": [8] * 7}
    config = transformers.WavLMConfig(num_hidden_layers=2, num_attention_heads=2, **sizes)
    transformers.WavLMModel(config).save_pretrained(tmp_path)
    expected = import_styletts2().losses.WavLMLoss(tmp_path, theirs.wd, 24_000)
    states = [hidden_states(expected.wavlm, audio) for audio in sounds]
    real, spoken = (ours.slm_discriminator(torch.cat(own, dim=2))[-1] for own in states)
    close(losses.feature_loss(*states), expected(*sounds))
    close(losses.squared(spoken, 1), expected.generator(sounds[1]))
    close(losses.squared(real, 1) + losses.squared(spoken, 0), expected.discriminator(*sounds))


def test_differentiable_durations(peer):
    lasting, found = [torch.randn(tokens, 50) - 3 for tokens in (6, 4)], []

    def predictor(_text, _style, _lengths, alignment, _padding):
        found.append(alignment)
        return pad_sequence(lasting, batch_first=True), None

    blank = lambda *_, **__: torch.zeros(2, 1, 6)  # noqa: E731
    nets = SimpleNamespace(bert=blank, bert_encoder=blank, text_encoder=blank, predictor=predictor)
    step = import_styletts2().slmadv.SLMAdversarialLoss(nets, None, blank, 400, 500)
    step(0, None, None, None, torch.zeros(2), blank(), torch.tensor([6, 4]), False, blank())
    close(pad(map(losses.soft_alignment, lasting), found[1].shape[1:]), found[1])


def pad(matrices, size):
    return torch.stack(
        [
            torch.nn.functional.pad(m, (0, size[1] - m.shape[1], 0, size[0] - len(m)))
            for m in matrices
        ]
    )


def test_the_duration_losses_vanish_only_for_the_right_durations():
    durations = torch.tensor([9, 1, 4, 2])
    lasting = 40 * (durations[:, None] - torch.arange(50) - 0.5)
    assert max(losses.duration_losses(lasting, durations).values()) < 1e-6
    missed = losses.duration_losses(lasting, torch.tensor([9, 1, 5, 2]))
    close(missed, {"lasting": torch.tensor(20 / 200), "duration": torch.tensor(0.5)})


def test_the_three_utilities_load_from_their_own_files(ours, theirs, tmp_path):
    extras = {"scheduler": defaultdict(print), "code": print}
    torch.save({"model": theirs.text_aligner.state_dict(), **extras}, tmp_path / "asr")
    torch.save({"net": theirs.pitch_extractor.state_dict(), **extras}, tmp_path / "jdc")
    heads = {
        "module.mask_predictor.bias": torch.ones(178),
        "module.word_predictor.bias": torch.ones(9),
    }
    torch.save({"net": parallel(theirs.bert, "module.encoder.") | heads}, tmp_path / "bert")
    loaded = {
        "aligner": published.load_aligner(tmp_path / "asr", SHAPE),
        "pitch_extractor": published.load_pitch_extractor(tmp_path / "jdc", SHAPE),
        "bert": published.load_bert(tmp_path / "bert", SHAPE),
    }
    for name, model in loaded.items():
        close(model.state_dict(), getattr(ours, name).state_dict())
    with pytest.raises(AffettoError, match="do not fit Bert"):
        published.load_bert(tmp_path / "jdc", SHAPE)
    with pytest.raises(AffettoError, match="not a second-stage StyleTTS 2"):
        published.load_checkpoint(tmp_path / "jdc", SHAPE)


def test_speaking_follows_the_authors_demo(ours, theirs):
    """Up to the decoder's inputs, with their sampler, mixing, rounding and delay of a frame."""
    sampler, tokens = import_styletts2().sampler, to_tokens("hˈaɪ, ðˈɛɹ.")
    assert "".join(SYMBOLS[n] for n in tokens) == "_hˈaɪ , ðˈɛɹ ._"
    row, reference = torch.from_numpy(tokens[None, :-1]), 0.2 * torch.randn(1, 256)
    masked = torch.tensor([row.shape[1]]), torch.zeros_like(row, dtype=torch.bool)
    context = theirs.bert(row, attention_mask=torch.ones_like(row))
    draw = sampler.DiffusionSampler(
        theirs.diffusion.diffusion,
        sampler=sampler.ADPM2Sampler(),
        sigma_schedule=sampler.KarrasSchedule(1e-4, 3.0, 9.0),
        clamp=False,
    )
    torch.manual_seed(3)
    drawn = draw(torch.randn(1, 1, 256), 5, embedding=context, features=reference)[:, 0]
    shares = torch.tensor([0.3, 0.7]).repeat_interleave(128)
    acoustic, prosodic = (shares * drawn + (1 - shares) * reference).chunk(2, dim=1)
    styled = theirs.predictor.text_encoder(theirs.bert_encoder(context).mT, prosodic, *masked)
    lasting = theirs.predictor.duration_proj(theirs.predictor.lstm(styled)[0])
    owners = torch.repeat_interleave(lasting.sigmoid().sum(2)[0].round().clamp_min(1).long())
    owners = torch.cat([owners[:1], owners[:-1]])

    system, random = System(ours.model, Additions(backbone="styletts2")), torch.Generator()
    score, _ = system.score(tokens, reference[0], StyleSampling(), 1, random.manual_seed(3))
    close(score.style[0], acoustic)
    close(score.states, theirs.text_encoder(row, *masked).mT[:, owners])
    close(score.pitch[..., 0], theirs.predictor.F0Ntrain(styled[:, owners].mT, prosodic)[0])
