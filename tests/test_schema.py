"""A boolean is never read as a number."""

from pathlib import Path

import pytest
from pydantic import ValidationError

from affetto.errors import AffettoError
from affetto.pipeline.params import Params
from affetto.pipeline.workspace import Site
from affetto.pipeline.yaml_files import read_yaml
from affetto.voice.settings import VoiceCard

PARAMS_PATH = Path(__file__).parents[1] / "params.yaml"


def replace_each_number(value):
    """Yield a copy of the JSON value `value` for each number in it, with True in its position."""
    if isinstance(value, dict):
        for key, item in value.items():
            yield from (value | {key: changed} for changed in replace_each_number(item))
    elif isinstance(value, list):
        for index, item in enumerate(value):
            for changed in replace_each_number(item):
                yield [*value[:index], changed, *value[index + 1 :]]
    elif type(value) in (int, float):
        yield True


@pytest.mark.parametrize(
    "create_settings",
    [lambda: read_yaml(PARAMS_PATH, Params), Site, lambda: VoiceCard(speakers={"ann": 0})],
    ids=["params", "site", "voice"],
)
def test_every_numeric_setting_refuses_a_boolean(create_settings):
    settings = create_settings()
    variants = list(replace_each_number(settings.model_dump(mode="json")))
    assert variants
    for variant in variants:
        with pytest.raises(ValidationError):
            type(settings).model_validate(variant)


def test_boolean_error_names_the_setting(tmp_path):
    (tmp_path / "site.yaml").write_text("slurm: {gpus: false, max_minutes: true}")
    with pytest.raises(AffettoError, match="slurm.max_minutes: Input should be a number, not true"):
        read_yaml(tmp_path / "site.yaml", Site)
