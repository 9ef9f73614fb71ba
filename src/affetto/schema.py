"""The base of every group of settings."""

from pathlib import Path
from typing import Any, Literal, Self

from pydantic import (
    BaseModel,
    ConfigDict,
    ValidationError,
    ValidatorFunctionWrapHandler,
    field_validator,
    model_validator,
)

from affetto.errors import AffettoError, unknown

Precision = Literal["auto", "float32", "bfloat16"]
# The remedy for a damaged file that a job wrote, or for a copy of one.
RESTORE_RESULT = (
    "Restore it from another copy or with `dvc checkout --force`; or, in its workspace, delete its "
    "directory and run `affetto run`."
)


class Settings(BaseModel):
    """Immutable values that refuse a misspelt key."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, given: Any) -> Any:
        for key in given if isinstance(given, dict) else ():
            if key not in cls.model_fields:
                raise unknown("parameter", str(key), cls.model_fields)
        return given

    @field_validator("*", mode="wrap")
    @classmethod
    def _refuse_booleans_as_numbers(cls, given: Any, validate: ValidatorFunctionWrapHandler) -> Any:
        validated = validate(given)
        _check_booleans_kept(given, validated)
        return validated

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            return cls.model_validate_json(path.read_bytes())
        except ValidationError as error:
            first = error.errors()[0]
            key = ".".join(map(str, first["loc"]))
            cause = f"{key}: {first['msg']}" if key else first["msg"]
            raise AffettoError(f"{path} is damaged ({cause}). {RESTORE_RESULT}") from error

    def write(self, path: Path) -> None:
        path.write_text(self.model_dump_json(indent=1) + "\n", encoding="utf-8")


def _check_booleans_kept(given: Any, validated: Any) -> None:
    """Raise if validation turned a boolean into 0 or 1, at any depth of lists and mappings."""
    if isinstance(given, bool) and not isinstance(validated, bool):
        raise AffettoError(f"Input should be a number, not {str(given).lower()}.")
    if isinstance(given, dict) and isinstance(validated, dict):
        _check_booleans_kept(list(given.items()), list(validated.items()))
    elif isinstance(given, list | tuple) and isinstance(validated, list | tuple):
        for given_item, validated_item in zip(given, validated, strict=False):
            _check_booleans_kept(given_item, validated_item)
