"""Outside systems, seeds and listening tests, in one report."""

import ast
import shutil
import sys

import pandas as pd
import pytest

import affetto
from affetto.audio.waveform import read_audio
from affetto.files import read_json, read_rows
from affetto.listening.building import build
from affetto.listening.server import application
from affetto.pipeline.description import describe
from affetto.pipeline.plan.report import F5_SCRIPT
from affetto.pipeline.speech import finished_speech
from affetto.pipeline.steps import f5
from affetto.scoring.settings import VOCOS_FILES, F5Settings
from benchmarks.peers import PEERS
from tests.listening.test_serving import form, sent
from tests.workspaces import Workspace, run_step


def f5_environment(folder):
    """Its `F5TTS` has the real package's signatures, and answers with the reference clip."""
    tree = ast.parse((PEERS / "f5_tts/api.py").read_text())
    (model,) = [node for node in tree.body if isinstance(node, ast.ClassDef)]
    bodies = {"__init__": "open(ckpt_file), open(vocoder_local_path + '/config.yaml')"}
    bodies["infer"] = (
        "assert seed is not None and ref_text != gen_text; shutil.copy(ref_file, file_wave)"
    )
    for method in model.body:
        method.body = ast.parse(bodies.get(method.name, "pass")).body
    Workspace(folder).run(sys.executable, "-m", "venv", "--without-pip", "env")
    (package := next(folder.glob("env/lib/*/site-packages")) / "f5_tts").mkdir()
    (package / "api.py").write_text(f"import shutil\ntqdm = None\n{ast.unparse(model)}")
    for file in ("model.safetensors", *VOCOS_FILES):
        (folder / file).touch()
    return F5Settings(model=str(folder), file="model.safetensors", vocoder=str(folder))


def test_the_call_to_f5_tts_fits_that_packages_source(miniature, peer, tmp_path):
    settings, recordings = (
        f5_environment(tmp_path / "f5"),
        miniature / "results/evaluation/recordings",
    )
    given = {"environment": tmp_path / "f5/env", "script": F5_SCRIPT, "settings": settings}
    out = run_step(f5, tmp_path / "out", recordings=recordings, **given)
    for row in read_rows(recordings / "test_list.jsonl"):
        assert row["emotion"] in row["reference"]
        assert (
            read_audio(out / f"test/{row['id']}.wav").seconds
            == read_audio(recordings / row["reference"]).seconds
        )
    assert (PEERS / f"f5_tts/configs/{F5Settings().architecture}.yaml").exists()


@pytest.mark.slow
def test_outside_systems_seeds_and_ratings_reach_the_papers_tables(
    miniature, peer, tmp_path, monkeypatch
):
    workspace = Workspace(shutil.copytree(miniature.root, tmp_path / "copy"))
    monkeypatch.chdir(workspace.root)
    outside = shutil.copytree(workspace / "results/evaluation/recordings/test", tmp_path / "theirs")
    min(outside.iterdir()).write_bytes(b"")
    (workspace / "config/site.yaml").write_text(f"f5: {tmp_path}/f5/env")
    workspace.set(
        {
            "seeds": 2,
            "calibration": {"strengths": [0.5, 1], "clips": 1},
            "outside": {"emosphere": str(outside)},
            "f5": f5_environment(tmp_path / "f5").model_dump(),
            "maps": {},
            "timed_clips": 2,
            "tables": [f"dtrf_{number}" for number in range(2, 9)],
        }
    )
    workspace.run("affetto", "run")

    voice = affetto.load("results/voices/matcha_dtrf")
    assert describe(voice.folder)["scores"]
    sad = voice.calibration.ranges["sad"]
    assert (
        voice.request("Hi.", emotion="sad", intensity=1).manner({}).strength
        == sad.steps[sad.usable - 1].strength
    )

    def table(name):
        return pd.read_csv(f"results/report/tables/{name}.csv").set_index(["row", "column"])[
            "value"
        ]

    assert list(read_json(workspace / "results/report/seeds.json")) == [
        "matcha_dtrf",
        "matcha_dtrf_seed1",
    ]
    assert table("dtrf_2")[["Emosphere++", "F5-TTS"]].notna().all()
    (failed,) = [
        r
        for r in read_rows(workspace / "results/evaluation/scores/emosphere/scores.jsonl")
        if "failure" in r
    ]
    assert (failed["wer"], failed["emotion_uar"], failed["speaker_similarity"]) == (1, 0, -1)
    timing = table("dtrf_8")["DTRF"]
    assert 0 < timing["Vocoder, ms"] == pytest.approx(timing["In all, ms"] - timing["Mel, ms"])
    spoken = [
        read_audio(next(workspace.root.glob(f"results/evaluation/synthesis/{name}/test/*angry*")))
        for name in ("matcha_dtrf", "matcha_base")
    ]
    assert table("dtrf_5").iloc[1] == pytest.approx(
        100 * (spoken[0].seconds / spoken[1].seconds - 1)
    )
    assert {"confusions", "vad_recordings", "tsne_matcha_dtrf"} < {
        f.stem for f in workspace.root.glob("results/report/figures/*.pdf")
    }
    assert table("dtrf_3").isna().all()

    build(workspace / "listening/mos", finished_speech(), "mos", ["matcha_dtrf"], 1, 1)
    client = application(workspace / "listening/mos").test_client()
    html = sent(client, "/start").text
    while data := form(html, lambda *_: 4):  # a simulated listener
        html = sent(client, "/answer", data | {"1.naturalness": 2}).text
    workspace.run("affetto", "run")
    assert table("dtrf_3")["DTRF"].tolist() == [2, 4, 4, 4, 4, 4]
