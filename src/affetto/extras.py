"""Optional dependencies."""

from importlib.util import find_spec

from affetto.errors import AffettoError

MODULES = {"emotion2vec": "funasr"}  # by the extra that brings them


def require_extra(name: str) -> None:
    if name in MODULES and not find_spec(MODULES[name]):
        raise AffettoError(
            f'{name} needs {MODULES[name]}. In Affetto\'s folder, type `pip install ".[{name}]"`.'
        )
