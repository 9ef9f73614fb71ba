"""`doctor`, and `diff` with no arguments."""

from collections import Counter

import pytest
from ruamel.yaml import YAML

from tests.corpora import write_clip
from tests.pipeline.test_staleness import STEPS, append
from tests.workspaces import Workspace


def reasons(lab):
    rows = [line.split("  ", 1) for line in lab.run("affetto", "diff").splitlines()[2:]]
    return {job: reason.strip() for job, reason in rows}


def test_diff_names_what_then_reruns_and_why(lab):
    assert "Nothing will run" in lab.run("affetto", "diff")
    lab.set({STEPS: 11})
    append(lab.package / "scoring/recognition.py", "EDITED = 1\n")
    shown = reasons(lab)
    assert shown["train matcha_dtrf"] == "steps: 1000 → 11"
    assert shown["voice matcha_dtrf"] == "follows train matcha_dtrf"
    assert shown["score other"] == "affetto.scoring.recognition was edited"
    assert Counter(job.split()[0] for job in shown) == lab.snakemake()

    lab.set({STEPS: 1000, "systems.other": ...})
    shown = reasons(lab)
    assert shown["train matcha_dtrf"] == "steps: 11 → 1000 (a model is kept for these inputs)"
    assert shown["results/voices/other"] == "will be removed"
    (lab.home / "corpora/tess/clip.wav").write_text("other speech")
    assert reasons(lab)["corpus main"] == "the source files changed"


@pytest.mark.slow
def test_shards_come_and_go_with_the_size_of_the_corpus(lab):
    for number in range(2):  # beside the lab's own clip
        (lab.home / f"corpora/tess/{number}.wav").touch()
    lab.set({"shard_size": 2, "systems.other": ...})
    ran = lab.repro()
    assert [ran[step] for step in ("features", "embed", "align", "synthesise", "score")] == [
        2,
        2,
        2,
        4,
        5,
    ]
    assert not lab.snakemake()
    lab.set({"shard_size": 3})
    assert lab.snakemake()["features"] == 1
    assert not list(lab.root.glob("results/**/shard-*"))


def test_a_download_made_on_another_machine_is_fetched_before_any_job_needs_it(lab):
    (lab.home / "fetched").write_text("")
    lab.set({"embedder.layers": [1]})
    assert "download" not in lab.snakemake("--until", "embed")
    assert (lab.home / "fetched").read_text().startswith("facebook/wav2vec2-base-960h@")


def test_doctor_tells_every_fault_at_once_with_its_remedy(tmp_path):
    nowhere = {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path / "hub"), "AFFETTO_CORPORA": ""}
    here = Workspace(tmp_path / "here", **nowhere)
    here.run("affetto", "init", ".", "--experiment", "tess")
    here.set({"matcha.adapt.replay": None, "matcha.weights": "matcha_vtck", "align.name": "mfa"})
    here.set({"align.mfa.model": None, "scoring.metrics": ["wer"], "split.judge": 0})
    YAML().dump({"mfa": "nowhere", "slurm": {"partition": "gpu"}}, here / "config/site.yaml")
    output = here.hiding("sbatch").run("affetto", "doctor", fails=True)
    for fault in (
        "inputs: The corpus 'tess' is not on this machine. Download it from https",
        "inputs: Unknown matcha.weights 'matcha_vtck'. Did you mean 'matcha_vctk'?",
        "mfa download: nowhere has no bin/mfa. Set mfa in config/site.yaml",
        "recogniser download: Cannot fetch the model openai/whisper-base",
        "SLURM: sinfo is not on PATH",
    ):
        assert f"FAIL {fault}" in output
    assert "ok   disk" in output
    assert "Traceback" not in output


def test_doctor_reads_the_corpus_and_use_refuses_another(tmp_path):
    for word in ("dog", "cat", "pig", "hen"):
        write_clip(tmp_path / f"raw/OAF_{word}_sad.wav")
    here = Workspace(tmp_path / "here", HF_HUB_OFFLINE="1")
    here.run("affetto", "init", ".", "--experiment", "tess", "--corpus", "../raw")
    assert "reads esd, but" in here.run(
        "affetto", "use", "dtrf_esd", "--corpus", "../raw", fails=True
    )
    here.set({"matcha.adapt.replay": None, "corpus.emotions": None, "scoring.metrics": ["wer"]})
    doctor = here.hiding("sbatch")
    assert "the corpus has only 4. Lower split.test" in doctor.run("affetto", "doctor", fails=True)
    here.set({"split": {"test": 1, "validation": 1, "judge": 1}})
    assert "no neutral training clips of OAF" in doctor.run("affetto", "doctor", fails=True)
