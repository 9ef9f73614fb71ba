"""Settings in YAML 1.2, as DVC reads it, with faults told in one message."""

from pathlib import Path
from typing import Any

from pydantic import ValidationError
from ruamel.yaml import YAML, YAMLError

from affetto.errors import AffettoError
from affetto.files import atomic
from affetto.schema import Settings


def read_yaml[Kind: Settings](path: Path, kind: type[Kind]) -> Kind:
    try:
        return kind.model_validate(YAML(typ="safe", pure=True).load(path.read_bytes()) or {})
    except YAMLError as error:
        cause = " ".join(
            str(error).partition("\nTo suppress")[0].replace('"<byte string>", ', "").split()
        )
        raise AffettoError(f"{path} is not valid YAML in UTF-8: {cause}. Mend it.") from error
    except ValidationError as error:
        raise AffettoError(
            "\n".join(f"{path}: {_explain(fault)}" for fault in error.errors())
        ) from error


def _explain(fault: Any) -> str:
    place = ".".join(str(part) for part in fault["loc"] if part != "[key]")
    if fault["type"] == "value_error":
        cause = str(fault["ctx"]["error"])
    elif fault["type"] == "missing":
        cause = "This is missing. Add it, or start again with `affetto use NAME`."
    else:
        cause = f"{fault['msg']}, not {fault['input']!r:.60}."
    return f"{place}: {cause}" if place else cause


def write_yaml(path: Path, settings: Settings, comment: str) -> None:
    with atomic(path) as draft, draft.open("w", encoding="utf-8") as file:
        file.writelines(f"# {line}\n" for line in comment.splitlines())
        _create_writer().dump(settings.model_dump(mode="json"), file)


def set_yaml_value(path: Path, section: str, key: str, value: str) -> None:
    """Set `section.key` in a valid settings file, and keep its comments and other entries."""
    yaml, content = _create_writer(), path.read_bytes()
    document = yaml.load(content)
    with atomic(path.resolve()) as temporary_path:
        temporary_path.touch(path.stat().st_mode & 0o777)  # tracking_uri may hold a password
        with temporary_path.open("w", encoding="utf-8") as file:
            if document is None:  # a file of only comments, which the parser does not return
                file.write(f"{content.decode('utf-8-sig').rstrip()}\n")
                document = {}
            document.setdefault(section, {})[key] = value
            yaml.dump(document, file)


def _create_writer() -> YAML:
    yaml = YAML()
    yaml.preserve_quotes = True
    yaml.width = 200
    yaml.representer.add_representer(
        type(None), lambda r, _: r.represent_scalar("tag:yaml.org,2002:null", "null")
    )
    yaml.representer.add_representer(
        list, lambda r, v: r.represent_sequence("tag:yaml.org,2002:seq", v, len(str(v)) < 100)
    )
    return yaml
