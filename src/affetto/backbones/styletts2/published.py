"""Kokoro's weights as they are published: its makers' `.pth`, or the ONNX export of it."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from affetto.errors import AffettoError
from affetto.weights import folded, read_pickled, renamed

PARTS = ("bert", "bert_encoder", "predictor", "text_encoder", "decoder")
UNUSED = r"^bert\.pooler\.|\.position_ids$|\.stft\."
ALBERT = r"^bert\.encoder\.albert_layer_groups\.0\.albert_layers\.0\."
NAMES = [
    (r"^bert\.embeddings\.word_embeddings", "bert.symbols"),
    (r"^bert\.embeddings\.position_embeddings", "bert.positions"),
    (r"^bert\.embeddings\.token_type_embeddings", "bert.segments"),
    (r"^bert\.embeddings\.LayerNorm", "bert.embedding_norm"),
    (r"^bert\.encoder\.embedding_hidden_mapping_in", "bert.lift"),
    (ALBERT + r"attention\.dense", "bert.mix"),
    (ALBERT + r"attention\.LayerNorm", "bert.attention_norm"),
    (ALBERT + "attention", "bert"),
    (ALBERT + "ffn_output", "bert.narrow"),
    (ALBERT + "ffn", "bert.widen"),
    (ALBERT + "full_layer_layer_norm", "bert.feed_norm"),
    (r"^bert_encoder", "bert_head"),
    (r"cnn\.(\d)\.0", r"convs.\1"),
    (r"cnn\.(\d)\.1\.gamma", r"norms.\1.weight"),
    (r"cnn\.(\d)\.1\.beta", r"norms.\1.bias"),
    *((rf"text_encoder\.lstms\.{2 * n}", f"lstms.{n}") for n in range(3)),
    *((rf"text_encoder\.lstms\.{2 * n + 1}", f"norms.{n}") for n in range(3)),
    (r"^predictor\.lstm\.", "predictor.token_lstm."),
    (r"\.shared\.", ".frame_lstm."),
    (r"duration_proj\.linear_layer", "duration"),
    (r"\.(F0|N)\.", r".\1.blocks."),
    (r"\.(F0|N)_proj", r".\1.head"),
    (r"\.F0(_conv)?\.", ".pitch."),
    (r"\.N(_conv)?\.", ".energy."),
    (r"\.fc\.", "."),
    (r"\.pool\.", ".double_length."),
    (r"\.conv1x1\.", ".shortcut."),
    (r"\.asr_res\.0", ".reminder"),
    (r"\.encode\.", ".first."),
    (r"\.decode\.", ".blocks."),
    (r"^decoder\.generator", "generator"),
    (r"m_source\.l_linear", "source"),
    (r"\.conv_post\.", ".head."),
    (r"\.ups\.(\d)", r".stages.\1.upsample"),
    (r"\.noise_convs\.(\d)", r".stages.\1.source_conv"),
    (r"\.noise_res\.(\d)", r".stages.\1.source_block"),
    *((rf"\.resblocks\.{n}\.", f".stages.{n // 3}.blocks.{n % 3}.") for n in range(12)),
    *(
        (rf"\.{theirs}{number}\.(\d)", rf".{place}.\1.{ours}")
        for theirs, ours in (("convs", "conv"), ("adain", "norm"), ("alpha", "alpha"))
        for number, place in ((1, "first"), (2, "second"))
    ),
]


def read_published(path: Path) -> dict[str, Tensor]:
    return as_ours(_from_onnx(path) if path.suffix.lower() == ".onnx" else _from_pickle(path))


def as_ours(tensors: dict[str, Tensor]) -> dict[str, Tensor]:
    """The weights of `PARTS`, by our names."""
    tensors = {
        name: t for name, t in tensors.items() if not (re.search(UNUSED, name) or _idle(name, t))
    }
    return {
        name: tensor.flatten() if ".alpha" in name else tensor
        for name, tensor in renamed(tensors, NAMES).items()
    }


def _idle(name: str, tensor: Tensor) -> bool:
    """The `kokoro` package gives each instance norm a scale of 1 and a shift of 0."""
    found = re.search(r"\.norm\.(weight|bias)$", name)
    return bool(found and (tensor == (found[1] == "weight")).all())


def _from_pickle(path: Path) -> dict[str, Tensor]:
    return folded(
        {f"{part}.{name}": t for part in PARTS for name, t in read_pickled(path, part).items()}
    )


def _from_onnx(path: Path) -> dict[str, Tensor]:
    """Most matrices have lost their names, but the nodes that use them spell out their modules."""
    import onnx
    from google.protobuf.message import DecodeError

    try:
        graph = onnx.load(path, load_external_data=False).graph
    except DecodeError as error:
        raise AffettoError(f"{path} is not an ONNX file. Download it again.") from error
    stored = {
        tensor.name: torch.tensor(onnx.numpy_helper.to_array(tensor))
        for tensor in graph.initializer
        if tensor.data_location == tensor.DEFAULT
    }
    tensors = {name: t for name, t in stored.items() if name.startswith(("encoder.", "decoder."))}
    named = set(tensors)
    for node in graph.node:
        if len(node.input) > 1 and node.input[1] in stored and node.input[1] not in named:
            named.add(node.input[1])  # ALBERT's are used again by each layer
            tensors |= {f"{_module(node.name)}.{name}": t for name, t in _weights(node, stored)}
    return renamed(tensors, [(r"^(en|de)coder\.", ""), (r"^(F0|N|shared)\.", r"predictor.\1.")])


def _module(node: str) -> str:
    """`/encoder/cnn.0/cnn.0.1/Conv` is in `encoder.cnn.0.1`."""
    parts = node.split("/")[1:-1]
    following = [*parts[1:], ""]
    return ".".join(a for a, b in zip(parts, following, strict=True) if not b.startswith(f"{a}."))


def _weights(node: Any, stored: dict[str, Tensor]) -> Iterator[tuple[str, Tensor]]:
    if node.op_type in ("Conv", "ConvTranspose"):
        yield "weight", stored[node.input[1]]
    elif node.op_type == "MatMul":
        yield "weight", stored[node.input[1]].T
    elif node.op_type == "LSTM":
        inputs, hidden, biases = (stored[name] for name in node.input[1:4])
        names = "weight_ih", "weight_hh", "bias_ih", "bias_hh"
        for name, both in zip(names, (inputs, hidden, *biases.chunk(2, dim=1)), strict=True):
            for ending, gates in zip(("l0", "l0_reverse"), both, strict=True):
                i, o, f, c = gates.chunk(4)
                yield f"{name}_{ending}", torch.cat([i, f, c, o])


def read_voice_file(path: Path, phonemes: int) -> Tensor:
    """A published voice has a style for each length of text. This is the one for `phonemes`."""
    try:
        if path.suffix.lower() == ".bin":
            styles = torch.from_numpy(np.fromfile(path, "<f4"))
        else:
            styles = torch.load(path, map_location="cpu", weights_only=True)
        style = styles.reshape(-1, 256)[:phonemes][-1].float()
    except Exception as error:  # the unpickler has many kinds
        raise AffettoError(f"{path} is not one of Kokoro's voice files, .pt or .bin.") from error
    return style
