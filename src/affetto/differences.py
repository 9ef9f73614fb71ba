"""Nested settings by dotted name."""

from typing import Any


def flattened(values: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for name, value in values.items():
        nested = isinstance(value, dict)
        flat |= flattened(value, f"{prefix}{name}.") if nested else {prefix + name: value}
    return flat


def differences(before: dict[str, Any], after: dict[str, Any]) -> dict[str, tuple[Any, Any]]:
    """A value that one side lacks is None there."""
    old, new = flattened(before), flattened(after)
    return {n: (old.get(n), new.get(n)) for n in old | new if old.get(n) != new.get(n)}
