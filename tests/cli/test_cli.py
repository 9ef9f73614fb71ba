import numpy as np
import pytest
import soundfile

from tests.workspaces import Workspace


@pytest.fixture
def here(tmp_path):
    return Workspace(tmp_path / "here", AFFETTO_CORPORA="")


def test_say_writes_what_the_api_speaks(here, voice, voice_folder):
    options = [
        "--speaker",
        "slt",
        "--emotion",
        "sad",
        "--strength",
        "0.5",
        "--rate",
        "1.1",
        "--seed",
        "4",
    ]
    here.run(
        "affetto", "say", "You came back.", "--voice", voice_folder, *options, "-o", "new/out.wav"
    )
    written, rate = soundfile.read(here / "new/out.wav")
    assert rate == voice.sample_rate
    np.testing.assert_allclose(
        written, voice.say("You came back.", "slt", "sad", 0.5, 1.1, 4).audio, atol=1e-3
    )


@pytest.mark.parametrize(
    ("command", "message"),
    [
        (["say", "", "-o", "a.wav"], "has no words. Give at least one"),
        (["say", "Hi", "--emotion", "joy", "-o", "a.wav"], "Choose from: neutral, happy, sad"),
        (["say", "Hi", "-o", "a.txt"], "Unknown audio file ending '.txt'"),
        (["run"], "make one with `affetto init DIR`"),
        (["use", "demo"], "make one with `affetto init DIR`"),
        (["init", "new", "--experiment", "tes"], "Did you mean 'tess'"),
        (["init", "new", "--experiment", "tess", "--corpus", "nowhere"], "nowhere is not a folder"),
    ],
)
def test_bad_input_gets_one_line_and_leaves_nothing_behind(here, voice_folder, command, message):
    output = here.run(
        "affetto", *command, *(["--voice", voice_folder] if command[0] == "say" else []), fails=True
    )
    assert message in output
    assert output.count("\n") == 1
    assert not list(here.root.iterdir())


def test_init_never_overwrites_a_workspace(here):
    here.run("affetto", "init", ".")
    here.set({"sampling.steps": 3})
    assert "exists already" in here.run("affetto", "init", ".", fails=True)
    assert "steps: 3\n" in (here / "params.yaml").read_text()


def test_a_misspelt_parameter_and_a_missing_corpus_stop_the_run_at_once(here):
    here.run("affetto", "init", ".", "--experiment", "tess")
    output = here.run("affetto", "run", fails=True)
    assert "The corpus 'tess' is not on this machine. Download it from https://doi.org" in output
    (here / "my corpus").mkdir()
    here.run("affetto", "use", "tess", "--corpus", "my corpus")
    assert "my corpus" not in (here / "params.yaml").read_text()
    assert "synthesise" in here.run("affetto", "run", "--dry-run")
    here.set({"matcha.adapt.stepz": 1})
    output = here.run("affetto", "run", fails=True)
    assert output.count("matcha.adapt: Unknown parameter 'stepz'. Did you mean 'steps'?") == 1
    assert "Traceback" not in output
