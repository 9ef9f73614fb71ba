"""The folder that ships: the graph, what its inputs mean, and a program that speaks with it."""

import shutil
import warnings
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import onnx
import torch
from torch.jit._trace import trace

from affetto.errors import AffettoError
from affetto.export.graphs import KokoroGraph, MatchaGraph
from affetto.files import write_json
from affetto.overwriting import check_replaceable, is_unchanged_output, record_output
from affetto.text import kokoro, symbols
from affetto.voice.card import read_card
from affetto.voice.files import list_voice_files
from affetto.voice.voice import Voice

FORMAT, OPSET = 1, 17
ASSETS = Path(__file__).parents[1] / "assets"
GRAPHS = {"kokoro": KokoroGraph, "matcha": MatchaGraph}
INPUTS = ["tokens", "speaker", "emotion", "strength", "rate", "noise"]
INTENSITIES = np.linspace(0, 1, 21)


def export(folder: Path, out: Path, scores: dict[str, Any], *, overwrite: bool = False) -> None:
    """Write the voice in `folder` into the directory `out`, by the overwrite rule."""
    card = read_card(folder)
    if card.backbone not in GRAPHS:
        raise AffettoError("Only Kokoro and Matcha-TTS voices can be exported.")
    if out.exists() and not out.is_dir():
        raise AffettoError(f"The output {out} is a file. Name a directory.")
    names = ["voice.onnx", "voice.json", "speak.py"]
    if any("ARCTIC" in source.licence for source in card.sources):
        names.append("NOTICE")
    outputs = [out / name for name in names]
    check_replaceable(outputs, inputs=list_voice_files(folder), overwrite=overwrite)
    voice = Voice(folder, "cpu")
    existing_parent = next(path for path in (out, *out.absolute().parents) if path.exists())
    with TemporaryDirectory(prefix=".", dir=existing_parent) as directory_name:
        staging_directory = Path(directory_name)
        _write_graph(voice, staging_directory / "voice.onnx")
        write_json(staging_directory / "voice.json", _described(voice) | {"scores": scores})
        shutil.copyfile(ASSETS / "speak.py", staging_directory / "speak.py")
        shutil.copyfile(ASSETS / "starter.NOTICE", staging_directory / "NOTICE")
        check_replaceable(outputs, overwrite=overwrite)  # one may have changed during the export
        out.mkdir(parents=True, exist_ok=True)
        for path in outputs:
            (staging_directory / path.name).replace(path)
    for path in outputs:
        record_output(path)
    if "NOTICE" not in names and is_unchanged_output(out / "NOTICE"):  # of an earlier voice
        (out / "NOTICE").unlink()


def _write_graph(voice: Voice, path: Path) -> None:
    example = (
        torch.from_numpy(voice.backend.tokens("sˈoʊ fˈɑːɹ ɐwˈeɪ.")),
        torch.tensor(0),
        torch.ones(len(voice.emotions)),
        torch.tensor(1.0),
        torch.tensor(1.0),
        torch.randn(999),
    )
    # The tracer warns of each branch on a shape. Those here follow the structure, not the length.
    with warnings.catch_warnings(action="ignore"), torch.no_grad():
        graph = GRAPHS[voice.card.backbone](voice).eval()
        torch.onnx.export(
            trace(graph, example, check_trace=False),
            example,
            path,
            input_names=INPUTS,
            output_names=["audio"],
            dynamic_axes={name: {0: f"{name}_length"} for name in ("tokens", "noise", "audio")},
            do_constant_folding=False,  # which loses weights that only a loop uses
            opset_version=OPSET,
            dynamo=False,  # which cannot follow a length that the model itself predicts
        )
    _loosen_loops(path)


def _loosen_loops(file: Path) -> None:
    """A loop's states grow, but are written with their first shape. ONNX Runtime would warn at each turn."""
    model = onnx.load(file)
    for loop in [node for node in model.graph.node if node.op_type == "Loop"]:
        body = loop.attribute[0].g
        for states in (*body.input[2:], *body.output[1:]):  # past the count and the condition
            states.type.tensor_type.ClearField("shape")
    onnx.save(model, file)


def _described(voice: Voice) -> dict[str, Any]:
    blanks, calibration = voice.card.backbone == "matcha", voice.calibration
    return {
        "format": FORMAT,
        "sample_rate": voice.sample_rate,
        "speakers": voice.speakers,
        "emotions": voice.emotions,
        "strength_by_intensity": {
            name: [calibration.strength(name, share) for share in INTENSITIES]
            for name in calibration.ranges
        }
        if calibration
        else {},
        "symbols": symbols.IDS if blanks else kokoro.VOCABULARY,
        "spellings": {} if blanks else kokoro.SPELLINGS,
        "blank_between_symbols": blanks,
        "sources": [source.model_dump() for source in voice.card.sources],
    }
