"""Damaged voices, checkpoints and caches."""

import json
import shutil

import pytest
import torch
from safetensors import safe_open
from safetensors.torch import load, save
from typer.testing import CliRunner

import affetto
from affetto import AffettoError
from affetto.backbones.styletts2 import loading
from affetto.backbones.styletts2.settings import Published
from affetto.cli.main import app
from affetto.emotion.reader import Reader
from affetto.emotion.settings import EmbedderSettings
from affetto.files import sha256, write_json
from affetto.training.loop import train
from affetto.voice.calibration import Calibration, Ear
from affetto.weights import read_weights, write_weights
from tests.models import TINY_KOKORO, tiny_kokoro
from tests.training.test_training import adapter_task

STAMP = "0123456789abcdef.done"
WEIGHT_FILES = ["adapters.safetensors", "backbone.safetensors", "vocoder.safetensors"]
JSON_FILES = ["calibration.json", "ear.json", "emotions.json", "voice.json"]


def zero_second_half(path):
    content = path.read_bytes()
    path.write_bytes(content[: len(content) // 2].ljust(len(content), b"\0"))


def truncate_file(path):
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])


def remove_checksum(path):
    """Rewrite a weights file as version 0.1.0 wrote it."""
    with safe_open(path, "pt") as file:
        metadata = json.loads(file.metadata()["affetto"])
    metadata.pop("crc32", None)
    path.write_bytes(save(load(path.read_bytes()), {"affetto": json.dumps(metadata)}))


def write_stamp(directory, name=STAMP):
    hashes = {path.name: sha256(path) for path in directory.iterdir() if path.suffix != ".done"}
    write_json(directory / name, {"format": 1, "outputs": hashes})


@pytest.fixture
def directory(voice_folder, tmp_path):
    """A copy of a voice with every optional file, and no stamp."""
    directory = shutil.copytree(voice_folder, tmp_path / "copy")
    Calibration(ranges={}).write(directory / "calibration.json")
    reader = Reader(emotions=["sad"], anchor=[0], kinds=[[1]], gauges=[[1]], overlaps=[[1]])
    Ear(embedder=EmbedderSettings(), reader=reader).write(directory / "ear.json")
    return directory


@pytest.mark.parametrize("name", WEIGHT_FILES)
def test_zeroed_weights_are_detected_without_a_stamp(directory, name):
    write_weights(directory / name, *read_weights(directory / name))  # the starter has no checksum
    zero_second_half(directory / name)
    with pytest.raises(AffettoError, match=f"{name} is missing, damaged.*checksum.*affetto run"):
        affetto.load(directory)


def test_weights_with_no_checksum_open_and_are_verified_by_the_stamp(directory):
    for name in WEIGHT_FILES:
        remove_checksum(directory / name)
    affetto.load(directory)
    write_stamp(directory)
    affetto.load(directory)
    zero_second_half(directory / "backbone.safetensors")
    with pytest.raises(AffettoError, match=f"backbone.safetensors is missing, damaged.*{STAMP}"):
        affetto.load(directory)
    assert isinstance(CliRunner().invoke(app, ["voice", str(directory)]).exception, AffettoError)


def test_stamp_detects_a_missing_file_and_a_changed_number(directory):
    write_stamp(directory)
    emotions = json.loads((directory / "emotions.json").read_text())
    write_json(directory / "emotions.json", emotions | {"gain": 9.0})
    with pytest.raises(AffettoError, match="emotions.json is missing, damaged or modified"):
        affetto.load(directory)
    write_stamp(directory)
    (directory / "calibration.json").unlink()
    with pytest.raises(AffettoError, match="calibration.json is missing"):
        affetto.load(directory)


def test_edited_settings_added_files_and_an_outdated_stamp_are_accepted(directory):
    write_json(directory / f"{'0' * 16}.done", {"outputs": {"emotions.json": "of an earlier copy"}})
    write_stamp(directory)
    card = json.loads((directory / "voice.json").read_text())
    write_json(directory / "voice.json", card | {"speakers": {"renamed": 0}})
    (directory / "notes.txt").write_text("The best so far.")
    assert affetto.load(directory).speakers == ["renamed"]


@pytest.mark.parametrize("name", WEIGHT_FILES + JSON_FILES)
def test_truncated_file_gets_one_message_with_a_remedy(directory, voice, name):
    truncate_file(directory / name)
    with pytest.raises(
        AffettoError, match=rf"^[^\n]*{name} is [^\n]*damaged[^\n]*`affetto run`\.$"
    ):
        affetto.load(directory).say("Hi.", reference=voice.say("You came back."))


@pytest.mark.parametrize("content", ["", "[]", '{"means": {}}', '{"means": {"sad": [1]}}'])
def test_invalid_emotions_are_named_by_both_commands(directory, content):
    (directory / "emotions.json").write_text(content)
    with pytest.raises(AffettoError, match="emotions.json is missing or damaged"):
        affetto.load(directory)
    assert isinstance(CliRunner().invoke(app, ["voice", str(directory)]).exception, AffettoError)


def test_scores_are_not_shown_for_an_edited_voice(voice_folder, tmp_path):
    directory = shutil.copytree(voice_folder, tmp_path / "voices/main")
    write_json(tmp_path / "report/metrics.json", {"main": {"wer": 0.1}})
    built_on = []
    for name in ("voices/main", "evaluation/synthesis/main", "report"):
        outputs = {path.name: sha256(path) for path in (tmp_path / name).glob("*")}
        write_json(tmp_path / name / STAMP, {"id": name, "built_on": built_on, "outputs": outputs})
        built_on = [name]

    def get_scores():
        output = CliRunner().invoke(app, ["voice", str(directory), "--json"]).stdout
        return json.loads(output)["scores"]

    assert get_scores() == {"wer": 0.1}
    card = json.loads((directory / "voice.json").read_text())
    write_json(directory / "voice.json", card | {"sampling": {"steps": 1}})
    assert get_scores() == {}


@pytest.mark.parametrize("damage", [truncate_file, zero_second_half])
def test_damaged_checkpoint_names_a_remedy_that_works(tmp_path, damage):
    checkpoint = tmp_path / "checkpoint"
    train(adapter_task(), checkpoint)
    damage(checkpoint)
    with pytest.raises(AffettoError, match="Delete this checkpoint and run again"):
        train(adapter_task(), checkpoint)


@pytest.fixture
def converted_kokoro(tmp_path, monkeypatch):
    """Return the pin of a tiny published Kokoro, and the path of its converted file."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setattr(loading, "read_published", lambda path: load(path.read_bytes()))
    (tmp_path / "model").write_bytes(save(tiny_kokoro().state_dict()))
    pinned = loading.pin(Published(model=str(tmp_path), file="model", shape=TINY_KOKORO))
    loading.load_kokoro(pinned)
    return pinned, next(tmp_path.glob("cache/affetto/kokoro/*"))


@pytest.mark.parametrize(
    "damages", [[truncate_file], [zero_second_half], [remove_checksum, zero_second_half]]
)
def test_damaged_converted_kokoro_is_rebuilt(converted_kokoro, tmp_path, damages):
    pinned, path = converted_kokoro
    expected_hash = sha256(path)
    for damage in damages:
        damage(path)
    expected = load((tmp_path / "model").read_bytes())
    torch.testing.assert_close(dict(loading.load_kokoro(pinned).state_dict()), expected)
    assert sha256(path) == expected_hash


def test_converted_kokoro_with_no_checksum_opens_without_its_source(converted_kokoro, tmp_path):
    pinned, path = converted_kokoro
    remove_checksum(path)
    (tmp_path / "model").unlink()
    loading.load_kokoro(pinned)
    truncate_file(path)
    with pytest.raises(AffettoError, match="model is missing.*Restore that file"):
        loading.load_kokoro(pinned)
