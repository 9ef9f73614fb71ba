"""What leaves `listening/`, and what an export may replace. Every listener here is simulated."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest

from affetto.errors import AffettoError
from affetto.files import read_json, write_json, write_rows
from affetto.listening.snapshot import snapshot
from tests.listening.support import (
    RESULTS_DIRECTORY,
    analyse_tests,
    complete_test,
    create_server,
    export_table,
    import_table,
    run_listen,
    start_test,
    submit_form,
)

PLAIN = "listener,clip,system,rating,comment\nSECRET1,c,a,4,SECRET remark\nSECRET2,c,a,2,\n"
TABLES = {
    "mturk": (
        "mos",
        "WorkerId,AssignmentStatus,Input.clip,Input.system,Answer.rating,Answer.comment\n"
        "SECRET1,Approved,c,a,3,SECRET remark\nSECRET2,Rejected,c,a,1,\n",
    ),
    "plain": ("mos", PLAIN),
    "reason": ("mos", "listener,clip,system,rating,fault\nSECRET1,c,a,4,SECRET1 cheated\n"),
    "typed": ("identify", "listener,clip,system,emotion,rating\nSECRET1,c,a,sad,ask SECRET1\n"),
    "mushra": (
        "mushra",
        "session_test_id,email,session_uuid,trial_id,rating_stimulus,rating_score,rating_comment\n"
        "t,SECRET@example.org,SECRET1,c,reference,10,SECRET remark\n",
    ),
    "likert": ("mos", "session_test_id,name,trial_id,stimuli_rating,stimuli\nt,SECRET1,c,4,a\n"),
    "lists": ("mushra", "signal,condition,ratings,participant_ids\nc,reference,[10],[SECRET1]\n"),
}


def find_leaks(*markers):
    paths = [*RESULTS_DIRECTORY.iterdir(), *Path(".affetto").rglob("*.json"), Path("export.csv")]
    return [
        (path, marker)
        for path in paths
        for marker in markers
        if marker.lower() in path.read_text().lower()
    ]


def test_served_ids_codes_and_comments_stay_in_the_test_directory(spoken):
    server = create_server(spoken, "mos")
    code = complete_test(server.test_client(), "worker=PRIVATE1", comment="PRIVATE\x1b[2J remark")
    client = server.test_client()
    submit_form(client, start_test(client, "worker=PRIVATE2").text)
    analyse_tests(spoken)
    export_table("mos")
    assert not find_leaks("PRIVATE", code)
    assert run_listen("mos", "--listeners").splitlines()[2].split()[:4] == [
        *("1", "PRIVATE1", "12", code)
    ]
    assert run_listen("mos", "--comments").count("PRIVATE [2J remark") == 2


@pytest.mark.parametrize("name", TABLES)
def test_imported_ids_and_free_text_stay_in_the_test_directory(spoken, name):
    design, content = TABLES[name]
    import_table(name, content, "--design", design)
    analyse_tests(spoken)
    export_table(name)
    assert not find_leaks("SECRET")
    assert Path("listening", name, "original.csv").read_text() == content
    assert "SECRET1" in export_table(name, "--with-ids")["worker"][0]


def test_format_1_import_opens_whole_and_is_pseudonymised(spoken):
    directory = Path("listening/old")
    card = {"format": 1, "design": "mos", "systems": ["a"], "items": [], "blocks": 1}
    write_json(directory / "test.json", card)
    row = {"clip": "c", "system": "a", "question": "naturalness", "value": 4.0, "repeat": False}
    row |= dict.fromkeys(["emotion", "against", "choice", "comment", "audio", "code", "fault"], "")
    rows = [
        row | {"listener": "SECRET9", "comment": "SECRET remark"},
        row | {"listener": "SECRET1", "fault": "rejected on MTurk"},
        row | {"listener": "SECRET1", "clip": "d"},
    ]
    write_rows(directory / "ratings.jsonl", rows)
    write_json(Path(".affetto/cache/ratings/0123456789abcdef.json"), rows)
    test = analyse_tests(spoken)["old"]
    export_table("old")
    assert not find_leaks("SECRET")
    assert (test["listeners"], test["excluded"]) == (1, {"2": "rejected on MTurk"})
    assert export_table("old", "--with-ids")[["worker", "comment"]].values.tolist() == [
        [row["listener"], row["comment"]] for row in rows
    ]


def test_export_with_ids_is_kept_out_of_git_and_dvc(spoken):
    def run_git(*arguments):
        return subprocess.run(["git", *arguments], check=True, capture_output=True).stdout

    import_table("one", PLAIN, "--design", "mos")
    run_git("init")
    run_listen("one", "--export", "tables/public.csv")
    run_listen("one", "--export", "new/private.csv", "--with-ids")
    run_git("add", "--all")
    assert run_git("ls-files", "tables", "new") == b"tables/public.csv\n"
    for path, message in (("tables/public.csv", "git tracks"), ("results/x.csv", "DVC uploads")):
        with pytest.raises(AffettoError, match=message):
            run_listen("one", "--export", path, "--with-ids")


def test_export_replaces_only_its_own_unchanged_output(spoken):
    import_table("one", PLAIN, "--design", "mos")
    for name in ("params.yaml", "one.csv", "listening/one/original.csv"):
        content = Path(name).read_bytes()
        with pytest.raises(AffettoError):
            run_listen("one", "--export", name)
        assert Path(name).read_bytes() == content
    for name in ("params.yaml", "one.csv", "listening/one/original.csv"):
        with pytest.raises(AffettoError, match="also an input|holds the ratings"):
            run_listen("two", "--import", "one.csv", "--export", name, "--overwrite")
    assert not Path("listening/two").exists()

    export_table("one")
    export_table("one")
    Path("export.csv").write_text("edited")
    with pytest.raises(AffettoError, match="--overwrite"):
        export_table("one")
    assert len(export_table("one", "--overwrite")) == 2


def clone_workspace(tmp_path, monkeypatch):
    """Copy what git and DVC carry, and change to the copy."""
    clone = tmp_path / "clone"
    shutil.copytree("results", clone / "results")
    shutil.copy("params.yaml", clone)
    monkeypatch.chdir(clone)
    for path in Path("results/evaluation/recordings").rglob("*.wav"):
        path.unlink()


def test_clone_reports_the_same_ratings_without_the_tests_or_recordings(
    spoken, tmp_path, monkeypatch
):
    server = create_server(spoken, "intensity", systems=["secret_one", "recordings"])
    complete_test(server.test_client())
    import_table("one", PLAIN, "--design", "mos")
    expected = analyse_tests(spoken)
    digest = snapshot(False, RESULTS_DIRECTORY).stem
    clone_workspace(tmp_path, monkeypatch)

    assert snapshot(False, RESULTS_DIRECTORY).stem == digest
    assert analyse_tests(spoken) == expected
    assert expected["intensity"]["changed"] == []
    with pytest.raises(AffettoError, match="`affetto run -R recordings`"):
        run_listen("new", "--design", "mos")
    with pytest.raises(AffettoError, match="on another machine"):
        import_table("one", PLAIN, "--design", "mos")
    assert not list(Path().glob("listening/*"))

    import_table("two", PLAIN.replace("4", "5"), "--design", "mos")
    assert list(analyse_tests(spoken)) == ["intensity", "one", "two"]
    shutil.rmtree("listening/two")
    assert analyse_tests(spoken) == expected


def test_deleted_or_renamed_test_leaves_the_report(spoken):
    import_table("one", PLAIN, "--design", "mos")
    analyse_tests(spoken)
    Path("listening/one").rename("listening/two")
    assert list(analyse_tests(spoken)) == ["two"]
    shutil.rmtree("listening")
    shutil.rmtree(".affetto/cache")
    assert snapshot(False, RESULTS_DIRECTORY) is None


def test_tests_of_one_name_from_two_machines_are_both_reported(spoken, tmp_path, monkeypatch):
    import_table("one", PLAIN, "--design", "mos")
    clone_workspace(tmp_path, monkeypatch)
    import_table("one", PLAIN.replace("4", "5"), "--design", "mos")
    analyse_tests(spoken)
    shutil.copytree(RESULTS_DIRECTORY, tmp_path / RESULTS_DIRECTORY)
    monkeypatch.chdir(tmp_path)
    tests = analyse_tests(spoken)
    assert [t["tables"]["naturalness"]["a"]["overall"]["value"] for t in tests.values()] == [3, 3.5]
    assert json.dumps(analyse_tests(spoken)) == json.dumps(tests)


def test_damaged_cache_is_rebuilt_and_damaged_test_is_reported(spoken):
    import_table("one", PLAIN, "--design", "mos")
    path = snapshot(False, RESULTS_DIRECTORY)
    expected = read_json(path)
    for cached in Path(".affetto").rglob("*.json"):
        cached.write_text("")
    assert read_json(snapshot(True, RESULTS_DIRECTORY)) == expected
    Path("listening/one/ratings.jsonl").write_text('{"listener')
    with pytest.raises(AffettoError, match="missing or damaged"):
        snapshot(False, RESULTS_DIRECTORY)
    Path("listening/one/test.json").unlink()
    with pytest.raises(AffettoError, match="test.json is missing"):
        snapshot(False, RESULTS_DIRECTORY)
