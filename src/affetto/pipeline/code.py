"""The code that a job uses: its modules and all that they import, less comments and docstrings."""

import ast
from functools import cache
from pathlib import Path

from affetto.pipeline.digests import digest, remembered
from affetto.pipeline.workspace import PACKAGE

# These cannot change a result. The registry's entries count through the modules that a job picks.
PLUMBING = (
    "affetto.errors",
    "affetto.memory",
    "affetto.progress",
    "affetto.registry",
    "affetto.downloads",
    "affetto.extras",
    "affetto.places",
    "affetto.pipeline.outputs",
    "affetto.pipeline.wanted",
    "affetto.pipeline.work",
)


def outline(path: Path) -> tuple[str, list[str]]:
    """A module's digest, and every dotted name that it imports."""
    tree, imported = ast.parse(path.read_bytes()), []
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            imported += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            package = path.relative_to(PACKAGE.parent).parts[: -node.level]  # empty unless relative
            module = ".".join([*package, *filter(None, [node.module])])
            imported += [module, *(f"{module}.{alias.name}" for alias in node.names)]
        elif isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef) and ast.get_docstring(
            node
        ):
            del node.body[0]
    return digest(_canonical(tree)), [name for name in imported if name.startswith("affetto.")]


def _canonical(node: object) -> object:
    """The tree without empty fields, which come and go between Python versions."""
    if isinstance(node, ast.AST):
        fields = [
            [name, _canonical(value)]
            for name, value in ast.iter_fields(node)
            if value not in (None, [])
        ]
        return [type(node).__name__, sorted(fields, key=lambda field: str(field[0]))]
    return [_canonical(item) for item in node] if isinstance(node, list) else ascii(node)


class Code:
    def __init__(self) -> None:
        files = [path.relative_to(PACKAGE).as_posix() for path in PACKAGE.rglob("[!.]*.py")]
        self.modules = {
            f"affetto.{file[:-3].replace('/', '.')}".removesuffix(".__init__"): value
            for file, value in remembered(outline, PACKAGE, files).items()
        }
        self.used_by = cache(self._used_by)

    def _used_by(self, entries: tuple[str, ...]) -> dict[str, str]:
        """Each module that the entries reach, with its digest."""
        reached, waiting = {}, list(entries)
        while waiting:
            name = waiting.pop()
            plumbing = any(f"{name}.".startswith(f"{prefix}.") for prefix in PLUMBING)
            if name in self.modules and name not in reached and not plumbing:
                reached[name], imported = self.modules[name]
                waiting += imported
        return reached
