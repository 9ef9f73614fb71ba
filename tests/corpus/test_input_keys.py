"""Only the files that a reader uses enter a job's key, and a damaged hash cache is rebuilt."""

from pathlib import Path

import pytest

from affetto.files import atomic
from affetto.pipeline.creation import read_experiment
from affetto.pipeline.params import Params
from affetto.pipeline.plan import Plan
from affetto.pipeline.sources import Sources
from affetto.pipeline.workspace import Site

UNUSED_FILES = ["desktop.ini", "notes.txt", "README.md", "neutral/Thumbs.db", "neutral/notes.txt"]


@pytest.fixture
def directory(tmp_path, monkeypatch):
    for name in ("workspace", "input"):
        (tmp_path / name).mkdir()
    monkeypatch.chdir(tmp_path / "workspace")
    return tmp_path / "input"


def append_byte(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("ab") as file:
        file.write(b"x")


def assert_only_used_files_count(directory, compute_key, used_files, unused_files):
    for name in used_files:
        append_byte(directory / name)
    key = compute_key()
    for name in unused_files + UNUSED_FILES:
        append_byte(directory / name)
    assert compute_key() == key
    for name in used_files:
        append_byte(directory / name)
        assert compute_key() != key, name
        key = compute_key()


@pytest.mark.parametrize(
    ("corpus_name", "used_files", "unused_files"),
    [
        ("own", ["neutral/a.wav", "neutral/a.txt"], ["neutral/a.TextGrid"]),
        ("own", ["a.wav", "Metadata.csv"], ["a.txt", "metadata.xlsx"]),
        ("tess", ["OAF_dog_sad.wav"], ["MANIFEST.TXT"]),
        ("ravdess", ["03-01-01-01-01-01-01.wav"], []),
        ("esd", ["0011/Sad/0011_001051.wav", "0011/0011.txt"], ["ReadMe.txt"]),
        ("vctk", ["p225_001_mic1.flac", "txt/p225_001.txt"], ["speaker-info.txt"]),
        ("libritts", ["1_1.wav", "1_1.normalized.txt"], ["1_1.original.txt"]),
        ("ljspeech", ["wavs/LJ001-0001.wav", "metadata.csv"], ["mels/LJ001-0001.npy"]),
        ("arctic", ["slt/wav/a.wav", "slt/etc/txt.done.data"], ["slt/lab/a.lab"]),
    ],
)
def test_corpus_key_covers_only_used_files(directory, corpus_name, used_files, unused_files):
    sources = Sources(Site(corpus_paths={corpus_name: str(directory)}))
    assert_only_used_files_count(
        directory, lambda: sources.local_corpus(corpus_name).digest, used_files, unused_files
    )


@pytest.mark.parametrize(
    ("section", "used_files", "unused_files"),
    [
        ({"align": {"name": "textgrids", "textgrids": "../input"}}, ["s/a.TextGrid"], ["a.lab"]),
        ({"outside": {"other": "../input"}}, ["a.wav"], ["log.json"]),
        (
            {"embedder": {"model": "../input"}},
            ["config.json", "model.safetensors", "merges.txt"],
            ["checkpoint-5/model.safetensors"],
        ),
        ({"kokoro": {"model": "../input", "file": "k.onnx"}}, ["k.onnx"], ["voices/af.bin"]),
    ],
    ids=["textgrids", "outside", "model", "named_model_file"],
)
def test_directory_key_covers_only_used_files(directory, section, used_files, unused_files):
    values = read_experiment("demo", None).model_dump(exclude_unset=True)
    params = Params.model_validate(values | section)

    def compute_keys():
        return [job.key for job in Plan(params, Sources(Site())).jobs.values()]

    assert_only_used_files_count(directory, compute_keys, used_files, unused_files)


@pytest.mark.parametrize("content", [b"", b'{"a.wav": ["1', b"\0\xff", b"[]", b'{"a.wav": 1}'])
@pytest.mark.parametrize("trusting", [False, True])
def test_damaged_cache_is_rebuilt(directory, content, trusting):
    append_byte(directory / "a.wav")
    site = Site(corpus_paths={"tess": str(directory)})
    expected = Sources(site).local_corpus("tess").digest
    for path in Path(".affetto/cache").glob("*.json"):
        path.write_bytes(content)
    assert Sources(site, trusting).local_corpus("tess").digest == expected


def test_replacing_a_private_file_keeps_its_mode(tmp_path):
    path = tmp_path / "private.csv"
    path.touch(mode=0o600)
    with atomic(path) as temporary_path:
        temporary_path.write_text("new")
    assert path.stat().st_mode & 0o777 == 0o600
