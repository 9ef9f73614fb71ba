import sys

import pytest

from affetto.pipeline.workspace import TEMPLATE
from tests.workspaces import Workspace


@pytest.mark.slow
def test_training_and_speaking_keep_to_a_device_other_than_the_cpu():
    assert "no mismatch" in Workspace(TEMPLATE).run(sys.executable, "-m", "tests.fake_gpu")
