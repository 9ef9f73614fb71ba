"""Only `affetto gc` deletes a trained model."""

from affetto.pipeline.job import MODEL_STEPS
from tests.pipeline.test_staleness import STEPS


def test_a_failed_job_and_another_experiment_cost_no_model(lab):
    before = lab.results()
    lab.set({STEPS: 11})
    (lab.home / "fail-train").touch()
    lab.snakemake(fails=True)
    assert "told to fail" in lab.output
    assert lab.results() == before
    (lab.home / "fail-train").unlink()

    backup = lab.run("affetto", "use", "demo").split()[-1].rstrip(".")
    assert "steps: 11" in (lab / backup).read_text()
    assert lab.snakemake()["train"] == 3
    lab.run("git", "checkout", "params.yaml")
    (lab.home / "upgrade-embed").touch()  # as another thread count changes its rounding
    assert not lab.snakemake().keys() & MODEL_STEPS
    assert lab.results() == before


def test_gc_asks_first_and_deletes_only_what_is_unused(lab):
    assert "nothing to delete" in lab.run("affetto", "gc")
    lab.set({STEPS: 11})
    lab.snakemake()
    results, models = lab.results(), set(lab.root.glob(".affetto/models/*"))
    assert "train matcha_dtrf" in lab.run("affetto", "gc", fails=True)  # nobody says yes
    assert set(lab.root.glob(".affetto/models/*")) == models
    lab.run("affetto", "gc", "--yes")
    deleted = models - set(lab.root.glob(".affetto/models/*"))
    assert sorted(path.name.split("-")[0] for path in deleted) == ["train", "voice"]
    assert lab.results() == results
    lab.run("git", "checkout", "params.yaml")
    assert lab.snakemake()["train"] == 1
