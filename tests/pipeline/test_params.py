import pytest

from affetto.errors import AffettoError
from affetto.pipeline.creation import experiments
from affetto.pipeline.params import Params
from affetto.pipeline.plan import Plan
from affetto.pipeline.provenance import sources
from affetto.pipeline.sources import Sources
from affetto.pipeline.workspace import TEMPLATE, Site
from affetto.pipeline.yaml_files import read_yaml, write_yaml

DEMO = (TEMPLATE / "config/demo.yaml").read_text()


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("AFFETTO_CORPORA", raising=False)


def parse(tmp_path, text, encoding="utf-8"):
    (tmp_path / "params.yaml").write_bytes(text.encode(encoding))
    return read_yaml(tmp_path / "params.yaml", Params)


@pytest.mark.parametrize("name", experiments())
def test_an_experiment_survives_being_written_whole(name, tmp_path):
    params = read_yaml(experiments()[name], Params)
    write_yaml(tmp_path / "params.yaml", params, "")
    assert read_yaml(tmp_path / "params.yaml", Params) == params


def test_the_checkouts_params_hold_every_value():
    from ruamel.yaml import YAML

    written = YAML(typ="safe").load(TEMPLATE / "params.yaml")
    assert written == Params.model_validate(written).model_dump(mode="json")


@pytest.mark.parametrize(
    ("weights", "expected"), [("ana/g_02500000", "a local file"), ("matcha_vctk", "matcha_vctk")]
)
def test_voice_sources_have_no_local_path(weights, expected):
    params = Params(systems={"base": {}}, matcha={"weights": weights})
    assert [source.name for source in sources(params, "matcha")] == ["demo", expected]


def test_the_manual_names_every_parameter():
    manual = "".join(
        (TEMPLATE / f"docs/{page}.md").read_text()
        for page in ("parameters", "bridge", "kokoro", "styletts2", "studies")
    )
    schema = Params.model_json_schema()
    names = {name for model in (schema, *schema["$defs"].values()) for name in model["properties"]}
    assert not {name for name in names if f"`{name}`" not in manual}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_reads_the_same(tmp_path, encoding):
    typed = DEMO.replace("0.0005", "5e-4").replace("\n", "\r\n")
    assert parse(tmp_path, typed, encoding) == parse(tmp_path, DEMO)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("mel: {hopp: 200}", "mel: Unknown parameter 'hopp'. Did you mean 'hop'"),
        ("mel: {hop: many}", "mel.hop: Input should be a valid integer.*'many'"),
        ("vocoder: {name: hifi-gan}", "Did you mean 'hifigan'"),
        ("format: 2", "format 2. Upgrade"),
        ("split: {}", 'duplicate key "split"'),
        ("mel: [", "not valid YAML"),
    ],
)
def test_a_fault_is_named_with_its_place(tmp_path, line, message):
    with pytest.raises(AffettoError, match=message):
        parse(tmp_path, DEMO + line)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("solver: euler", "step: 0", "matcha_dtrf_cde.cde.step: Input should be greater than 0"),
        ("builds_on: matcha_dtrf", "builds_on: matcha_dtrf_cde", "Name a system above it"),
        ("adapters: [cde]", "adapters: [dtrf, cde]", "has dtrf by builds_on"),
        ("adapters: [cde]", "adapters: [lstm]", "Add cde to adapters"),
        ("adapters: [cde]", "adapters: [lstm, cde]", "one bridge"),
        ("synthesis:", "scoring: {baseline: matcha_bass}\nsynthesis:", "mean 'matcha_base'"),
    ],
)
def test_a_fault_in_a_bridged_system_is_named(tmp_path, old, new, message):
    with pytest.raises(AffettoError, match=message):
        parse(tmp_path, DEMO.replace(old, new))


def test_a_system_that_builds_on_another_is_stale_with_it_and_not_the_reverse(tmp_path):
    def trained(text):
        jobs = Plan(parse(tmp_path, text), Sources(Site())).jobs
        return {name: job.key for (step, name), job in jobs.items() if step == "train"}

    def stale(old, new):
        return dict(trained(DEMO.replace(old, new)).items() - trained(DEMO).items()).keys()

    assert stale("steps: 550", "steps: 9") == {"matcha_dtrf", "matcha_dtrf_cde"}
    assert stale("hidden: 16", "hidden: 8") == {"matcha_dtrf_cde"}
    assert not stale("\n    sweep: false", "\n    sampling: {steps: 5}")


def test_a_systems_name_cannot_leave_its_folder(tmp_path):
    with pytest.raises(AffettoError, match="Name a system with"):
        parse(tmp_path, DEMO.replace("matcha_base", "../$(base)"))


def test_keys_follow_a_corpus_by_content_and_not_by_place(tmp_path):
    def keys(folder, content):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "clip.wav").write_text(content)
        plan = Plan(
            parse(tmp_path, DEMO.replace("name: demo", "name: tess")),
            Sources(Site(corpus_paths={"tess": folder})),
        )
        return [job.key for job in plan.jobs.values()]

    assert keys("here", "same") == keys("there", "same") != keys("elsewhere", "other")


def test_arctic_is_downloaded_only_if_it_is_not_here(tmp_path):
    params = read_yaml(experiments()["starter"], Params)
    assert ("download", "main") in Plan(params, Sources(Site())).jobs
    (tmp_path / "corpora/ARCTIC").mkdir(parents=True)
    (tmp_path / "corpora/ARCTIC/arctic_a0001.wav").touch()
    assert ("download", "main") not in Plan(params, Sources(Site(corpora="corpora"))).jobs


def test_a_workspace_inside_its_corpus_is_refused():
    with pytest.raises(AffettoError, match="workspace is inside"):
        Plan(read_yaml(experiments()["tess"], Params), Sources(Site(corpus_paths={"tess": ".."})))


def test_a_model_in_a_folder_enters_the_keys_by_its_content(tmp_path):
    (weights := tmp_path / "whisper/model.safetensors").parent.mkdir()
    params, keys = parse(tmp_path, DEMO + "scoring: {recogniser: ./whisper}"), []
    for content in ("one", "two"):
        weights.write_text(content)
        keys.append({job.label: job.key for job in Plan(params, Sources(Site())).jobs.values()})
    changed = {label.split()[0] for label in keys[0] if keys[0][label] != keys[1][label]}
    assert changed == {"download", "score", "report", "track"}


def test_dtrf_esd_has_the_papers_settings():
    params = read_yaml(experiments()["dtrf_esd"], Params)
    adapt, train = params.matcha.adapt, params.systems["matcha_dtrf"].training
    assert (adapt.steps, adapt.weight_decay, adapt.replay) == (20_000, 0.01, "vctk")
    assert (train.steps, train.batch_size, train.weight_decay, train.clip_norm) == (
        50_000,
        32,
        0,
        None,
    )
    rates = adapt.speaker_learning_rate, train.duration_learning_rate
    assert {adapt.learning_rate, train.learning_rate, *rates} == {5e-5}
    assert (train.warmup_steps, train.decay_share, train.segment_frames) == (0, 0, None)
    assert (params.sampling.steps, params.scoring.bootstrap) == (50, 2000)


GRID = """
systems:
  base: {}
  cde:
    adapters: [cde]
    training: {steps: 5}
    grid:
      cde: {step: [1.0, 0.5], solver: [euler, rk4]}
    without: [step1_solvereuler]
"""


def test_a_grid_is_a_system_for_each_row_and_a_new_row_leaves_the_others_fresh(tmp_path):
    def trained(text):
        jobs = Plan(parse(tmp_path, text), Sources(Site())).jobs
        return {name: job for (step, name), job in jobs.items() if step == "train"}

    jobs, more = trained(GRID), trained(GRID.replace("0.5]", "0.5, 0.25]"))
    assert list(jobs) == ["cde_step1_solverrk4", "cde_step0p5_solvereuler", "cde_step0p5_solverrk4"]
    cde = jobs["cde_step0p5_solvereuler"].arguments["additions"].cde
    assert (cde.step, cde.solver) == (0.5, "euler")
    assert len(more) == 5
    assert all(more[name].key == job.key for name, job in jobs.items())


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("step:", "stepp:", "systems.cde.cde: Unknown parameter 'stepp'"),
        ("0.5]", "0]", "systems.cde.cde.step: Input should be greater than 0"),
        ("0.5]", "1]", "List each value once"),
        ("[1.0, 0.5]", "[]", "at least 1 item"),
        ("step1_solvereuler", "step1_euler", "Did you mean 'step1_solvereuler'"),
        ("base: {}", "cde_step1_solverrk4: {}", "has the name of a grid's row"),
        ("base: {}", "base: {tuning: {epochs: 1}}", "Only StyleTTS 2 is fine-tuned"),
        ("base: {}", "base: {backbone: styletts2, tuning: {epoch: 1}}", "mean 'epochs'"),
        ("systems:", "scoring: {baseline: cde}\nsystems:", "Unknown scoring.baseline 'cde'"),
    ],
)
def test_a_fault_in_a_grid_is_named(tmp_path, old, new, message):
    with pytest.raises(AffettoError, match=message):
        parse(tmp_path, GRID.replace(old, new))


def test_more_seeds_repeat_what_trains_and_leave_the_first_fresh(tmp_path):
    once, thrice = (Plan(parse(tmp_path, f"{DEMO}seeds: {n}"), Sources(Site())) for n in (1, 3))
    assert all(
        thrice.jobs[key].key == job.key for key, job in once.jobs.items() if key[0] == "train"
    )
    systems = thrice.params.systems
    assert set(thrice.params.repeats.values()) == {"kokoro_dtrf", "matcha_dtrf", "matcha_dtrf_cde"}
    assert systems["matcha_dtrf_cde_seed2"].builds_on == "matcha_dtrf_seed2"
    assert systems["matcha_dtrf_seed2"].training.seed == 2


def test_calibrating_anew_changes_the_voices_and_nothing_that_scores_them(tmp_path):
    before, after = (
        {
            job.label: job.key
            for job in Plan(
                parse(tmp_path, f"{DEMO}calibration: {{clips: {n}}}"), Sources(Site())
            ).jobs.values()
        }
        for n in (2, 3)
    )
    changed = {label.split()[0] for label in before if before[label] != after[label]}
    assert changed == {"calibrate", "voice", "report", "track"}
