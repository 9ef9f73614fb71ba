"""Stand-ins for the published models: upstream's own code with random weights, in their formats."""

import functools
import json
from collections import defaultdict

import torch
import transformers
from omegaconf import OmegaConf

from benchmarks.peer_styletts2 import published_styletts2
from benchmarks.peers import published_ecapa, published_hifigan, published_matcha
from tests.models import randomised

LABELS = ["生气/angry", "unuse_0", "开心/happy", "中立/neutral", "难过/sad", "<unk>"]
SMALL_WAVLM = {
    "hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 64,
    "conv_dim": [16] * 7, "tdnn_dim": [16] * 5, "classifier_proj_size": 16,
}  # fmt: skip


class Trap:
    """Calls a function when it is unpickled."""

    def __init__(self, *call):
        self.call = call

    def __reduce__(self):
        return self.call


def save_matcha(path, tensors):
    """With the kinds of object that Lightning pickles beside the weights."""
    extras = {
        "encoder": OmegaConf.create({"channels": [256, 256]}),
        "optimizer": functools.partial(torch.optim.Adam, lr=1e-4),
        "counts": defaultdict(dict, a={}),
    }
    path.parent.mkdir(parents=True, exist_ok=True)
    torch.save({"state_dict": tensors, "hyper_parameters": extras}, path)
    return path


def matcha(path, speakers=109):
    return save_matcha(path, randomised(published_matcha(speakers)).state_dict())


@torch.no_grad()
def hifigan(path):
    model = published_hifigan()
    for name, parameter in model.named_parameters():
        if name.endswith("_g"):  # loud enough to compare, and unlike the norm of the direction
            parameter.uniform_(0.7, 1.1)
    path.parent.mkdir(parents=True, exist_ok=True)
    torch.save({"generator": model.state_dict()}, path, _use_new_zipfile_serialization=False)
    return model


def wavlm(folder, kind=transformers.WavLMModel, **shape):
    """A pickle with weight norm's old names, as on the hub."""
    model = randomised(kind(transformers.WavLMConfig(**shape))).eval()
    model.config.save_pretrained(folder)
    extractor = transformers.Wav2Vec2FeatureExtractor(
        do_normalize=False, return_attention_mask=True
    )
    extractor.save_pretrained(folder)
    old = {
        "parametrizations.weight.original0": "weight_g",
        "parametrizations.weight.original1": "weight_v",
    }
    tensors = {
        functools.reduce(lambda name, pair: name.replace(*pair), old.items(), name): tensor
        for name, tensor in model.state_dict().items()
    }
    torch.save(tensors, folder / "pytorch_model.bin")
    return model


def emotion2vec(folder, plus=False):
    """Of the published size. The first is a fairseq checkpoint; the plus one has a classifier."""
    from funasr.models.emotion2vec.model import Emotion2vec

    zero = ["start_drop_path_rate", "end_drop_path_rate"]
    audio = dict.fromkeys([*zero, "prenet_layerdrop", "prenet_dropout"], 0.0) | {
        "extractor_mode": "layer_norm", "prenet_depth": 4, "model_depth": 8, "local_grad_mult": 1.0,
        "feature_encoder_spec": "[(512, 10, 5)] + [(512, 3, 2)] * 4 + [(512,2,2)] + [(512,2,2)]",
        "conv_pos_width": 95, "conv_pos_groups": 16, "conv_pos_depth": 5, "conv_pos_pre_ln": False,
        "num_extra_tokens": 10, "init_extra_token_zero": True, "use_alibi_encoder": True,
        "num_alibi_heads": 12, "alibi_scale": 1.0, "alibi_max_pos": None, "learned_alibi": False,
        "learned_alibi_scale": True, "learned_alibi_scale_per_head": True,
        "learned_alibi_scale_per_layer": False,
        "decoder": {
            "decoder_dim": 384, "decoder_groups": 16, "decoder_kernel": 7, "decoder_layers": 4,
            "projection_layers": 1, "projection_ratio": 2.0,
        },
    }  # fmt: skip
    dropouts = ["encoder_dropout", "attention_dropout", "activation_dropout", "post_mlp_drop"]
    shape = dict.fromkeys(zero, 0.0) | dict.fromkeys([*dropouts, "dropout_input"], 0.1) | {
        "depth": 8, "embed_dim": 768, "num_heads": 12, "mlp_ratio": 4.0, "norm_eps": 1e-5,
        "norm_affine": True, "layer_norm_first": False, "normalize": True, "modalities": {"audio": audio},
    }  # fmt: skip
    tensors = randomised(Emotion2vec(model_conf=shape, vocab_size=len(LABELS) * plus)).state_dict()
    config, files = {"model": "Emotion2vec", "model_conf": shape}, {"config": "config.yaml"}
    folder.mkdir(parents=True)
    if plus:
        config |= {"tokenizer": "CharTokenizer", "scope_map": ["d2v_model.", "none"]}
        config |= {"tokenizer_conf": {"unk_symbol": "<unk>", "split_with_space": True}}
        files |= {"init_param": "model.pt", "tokenizer_conf": {"token_list": "tokens.txt"}}
        (folder / "tokens.txt").write_text("\n".join(LABELS), encoding="utf-8")
        tensors = {
            name if name.startswith("proj") else f"d2v_model.{name}": tensor
            for name, tensor in tensors.items()
            if ".decoder." not in name
        }
    else:
        files["init_param"], tensors["_ema"] = "emotion2vec_base.pt", {"step": torch.ones(1)}
    torch.save({"model": tensors, "cfg": {"seed": 1}}, folder / files["init_param"])
    OmegaConf.save(config, folder / "config.yaml")
    (folder / "configuration.json").write_text(json.dumps({"file_path_metas": files}))
    return folder


@torch.no_grad()
def styletts2(checkpoint=None, aligner=None):
    """Of the published size. Its tokens last a few frames, as trained ones do."""
    torch.manual_seed(0)
    nets = published_styletts2({})
    nets.predictor.duration_proj.linear_layer.bias -= 2.75
    for _ in range(10):  # spectral norms start with no estimate
        for encoder in (nets.style_encoder, nets.predictor_encoder):
            encoder.train()(torch.randn(1, 1, 80, 65))
    stored = {
        checkpoint: {"net": {name: net.state_dict() for name, net in nets.items()}},
        aligner: {"model": nets.text_aligner.state_dict()},
    }
    for path in filter(None, stored):
        path.parent.mkdir(parents=True, exist_ok=True)
        torch.save(stored[path], path)


def snapshot(hub, reference):
    repo, revision = reference.split("@")
    return hub / f"models--{repo.replace('/', '--')}/snapshots/{revision}"


def ecapa(folder):
    features, model = published_ecapa()
    model.train()(torch.randn(4, 20, 80))  # batch norms start with no estimate
    folder.mkdir(parents=True)
    torch.save(randomised(model).state_dict(), folder / "embedding_model.ckpt")
    return features, model.eval()
