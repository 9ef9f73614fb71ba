"""Checkpoints in the formats of StyleTTS 2's authors. Every weight must fit."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from torch import Tensor, nn

from affetto.backbones.styletts2.bert import Bert
from affetto.backbones.styletts2.full.aligner import Aligner
from affetto.backbones.styletts2.full.model import StyleTts2, Teachers
from affetto.backbones.styletts2.full.pitch import PitchExtractor
from affetto.backbones.styletts2.full.settings import FullShape
from affetto.backbones.styletts2.published import PARTS, as_ours
from affetto.errors import AffettoError
from affetto.weights import assign, read_pickled, renamed

WEIGHT_NORM = [
    (r"weight_g$", "parametrizations.weight.original0"),
    (r"weight_v$", "parametrizations.weight.original1"),
]
STYLE_ENCODER = [
    (r"^shared", "layers"),
    (r"^unshared", "head"),
    (r"downsample_res\.conv", "down"),
    (r"conv1x1", "shortcut"),
    (r"weight_orig$", "parametrizations.weight.original"),
    (r"weight(_[uv])$", r"parametrizations.weight.0.\1"),
]
DIFFUSION = [
    (r"^unet\.fixed_embedding\.embedding", "no_text"),
    (r"^unet\.to_out\.1", "denoiser.head"),
    (r"^unet", "denoiser"),
    (r"to_time\.0\.0\.weights", "frequencies"),
    (r"to_time\.0\.1", "level"),
    (r"to_features\.0", "reference"),
    (r"to_mapping\.0", "mapping.0"),
    (r"to_mapping\.2", "mapping.1"),
    (r"blocks", "layers"),
    (r"attention\.norm\.fc", "query_norm"),
    (r"attention\.norm_context\.fc", "key_norm"),
    (r"attention\.to_q", "query"),
    (r"attention\.to_kv", "key_value"),
    (r"attention\.attention\.to_out", "mix"),
    (r"feed_forward", "feed"),
]
ALIGNER = [
    (r"\.(conv|linear_layer)\.", "."),
    (r"^to_mfcc\.dct_mat", "listener.cosines"),
    (r"^init_cnn", "listener.first"),
    (r"^projection", "listener.head"),
    *(
        (rf"^cnns\.(\d+)\.0\.blocks\.(\d)\.{theirs}", rf"listener.blocks.\1.\2.{ours}")
        for theirs, ours in ((0, "first"), (2, "norm"), (4, "second"))
    ),
    (r"^cnns\.(\d+)\.1", r"listener.norms.\1"),
    (r"^asr_s2s\.(attention_layer\.)?(location_layer\.)?", ""),
    (r"^decoder_rnn", "cell"),
    (r"^query_layer", "query"),
    (r"^memory_layer", "key"),
    (r"^location_conv", "location"),
    (r"^location_dense", "location_head"),
    (r"^v\.", "score."),
    (r"^project_to_hidden\.0", "mix"),
    (r"^project_to_n_symbols", "head"),
]
PITCH = [
    (r"^conv_block", "layers.0"),
    (r"^res_block", "layers."),
    (r"^pool_block\.0", "layers.4"),
    (r"pre_conv\.0", "norm"),
    (r"\.conv\.", ".pair."),
    (r"conv1by1", "shortcut"),
    (r"^bilstm_classifier", "lstm"),
    (r"^classifier", "head"),
]
DISCRIMINATOR = [
    (r"^discriminators\.", ""),
    (r"discriminators", "convs"),
    (r"\b(conv_post|out)\.", "head."),
    (r"^pre\.", "first."),
    *WEIGHT_NORM,
]
OWN_PARTS = {  # the authors' name: ours, and how the names within differ
    "style_encoder": ("acoustic_encoder", STYLE_ENCODER),
    "predictor_encoder": ("prosodic_encoder", STYLE_ENCODER),
    "diffusion": ("diffusion", DIFFUSION),
    "text_aligner": ("aligner", ALIGNER),
    "pitch_extractor": ("pitch_extractor", PITCH),
    "mpd": ("discriminators.periods", DISCRIMINATOR),
    "msd": ("discriminators.spectra", DISCRIMINATOR),
    "wd": ("slm_discriminator", DISCRIMINATOR),
}
# A second name for the denoiser, and heads that served only in the utilities' own training.
UNUSED = r"^diffusion\.net\.|^ctc_linear\.|^(bilstm_)?detector"
PRETRAINING_HEADS = r"^(mask|word)_predictor\."  # PL-BERT's


def load_checkpoint(path: Path, shape: FullShape) -> tuple[StyleTts2, Teachers]:
    """It holds no σ_data, which fine-tuning estimates again."""
    parts: dict[str, Any] = read_pickled(path, "net")
    if odd := parts.keys() ^ {*PARTS, *OWN_PARTS}:
        raise AffettoError(
            f"{path} is not a second-stage StyleTTS 2: it lacks, or should not have, "
            f"{', '.join(sorted(odd)[:3])}. Name a checkpoint such as epochs_2nd_00020.pth."
        )
    parts = {part: renamed(own, [(r"^module\.", "")]) for part, own in parts.items()}
    shared = {f"{part}.{name}": t for part in PARTS for name, t in parts[part].items()}
    tensors = renamed(as_ours(shared), WEIGHT_NORM)
    for part, (ours, _) in OWN_PARTS.items():
        tensors |= {f"{ours}.{name}": t for name, t in _converted(part, parts[part]).items()}
    model, teachers = StyleTts2(shape), Teachers(shape)
    tensors["diffusion.spread"] = model.diffusion.spread
    assign(
        nn.ModuleDict(dict([*model.named_children(), *teachers.named_children()])), tensors, path
    )
    return model.eval(), teachers.eval()


def load_aligner(path: Path, shape: FullShape) -> Aligner:
    assign(model := Aligner(shape), _converted("text_aligner", read_pickled(path, "model")), path)
    return model.eval()


def load_pitch_extractor(path: Path, shape: FullShape) -> PitchExtractor:
    model = PitchExtractor(shape.pitch_width)
    assign(model, _converted("pitch_extractor", read_pickled(path, "net")), path)
    return model.eval()


def load_bert(path: Path, shape: FullShape) -> Bert:
    tensors = _without(PRETRAINING_HEADS, read_pickled(path, "net"))
    tensors = as_ours(renamed(tensors, [(r"^encoder\.", "bert.")]))
    assign(model := Bert(shape), renamed(tensors, [(r"^bert\.", "")]), path)
    return model.eval()


def _converted(part: str, tensors: Mapping[str, Tensor]) -> dict[str, Tensor]:
    tensors = renamed(_without(UNUSED, tensors), OWN_PARTS[part][1])
    # The denoiser's head is published as a convolution of one tap.
    return {
        name: t.squeeze(-1) if name == "denoiser.head.weight" else t for name, t in tensors.items()
    }


def _without(pattern: str, tensors: Mapping[str, Tensor]) -> dict[str, Tensor]:
    return {name: tensor for name, tensor in tensors.items() if not re.search(pattern, name)}
