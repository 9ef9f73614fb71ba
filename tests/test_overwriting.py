import os
import subprocess

import pytest

from affetto.errors import AffettoError
from affetto.git import exclude_from_git, run_git
from affetto.overwriting import check_replaceable, record_output


def test_only_unchanged_outputs_and_empty_files_are_replaceable(tmp_path):
    paths = {name: tmp_path / name for name in ("unchanged", "edited", "copied", "recording")}
    for path in paths.values():
        path.write_text("speech")
    record_output(paths["unchanged"])
    record_output(paths["edited"])
    paths["edited"].write_text("SPEECH")
    (tmp_path / "empty").touch()
    outputs = [*paths.values(), tmp_path / "empty", tmp_path / "missing"]

    with pytest.raises(AffettoError, match="--overwrite") as error:
        check_replaceable(outputs)
    listed = [line.strip() for line in str(error.value).splitlines()[1:]]
    assert listed == [str(paths[name]) for name in ("edited", "copied", "recording")]
    check_replaceable(outputs, overwrite=True)


@pytest.mark.parametrize("create_link", [os.link, os.symlink])
def test_input_is_refused_under_any_name_even_with_overwrite(tmp_path, create_link):
    (tmp_path / "input").write_text("speech")
    create_link(tmp_path / "input", tmp_path / "link")
    with pytest.raises(AffettoError, match="also an input"):
        check_replaceable([tmp_path / "link"], inputs=[tmp_path / "input"], overwrite=True)


def test_directory_is_refused_even_with_overwrite(tmp_path):
    with pytest.raises(AffettoError, match="not a file"):
        check_replaceable([tmp_path], overwrite=True)


@pytest.mark.parametrize("name", ["ids.csv", "a [1]*.csv ", "#!é\\.csv"])
def test_excluded_path_is_the_only_one_that_git_skips(tmp_path, name):
    subprocess.run(["git", "init", "--quiet", tmp_path], check=True)
    (tmp_path / "nested").mkdir()
    for path in (tmp_path / name, tmp_path / "nested" / name, tmp_path / "nested/a 1.csv"):
        path.touch()
    exclude_from_git(tmp_path / "nested" / name)
    untracked = run_git(tmp_path, "ls-files", "--others", "--exclude-standard", "-z")
    assert set(untracked.split("\0")) == {name, "nested/a 1.csv", ""}
