from typing import Annotated, Any, Self

from pydantic import AfterValidator, model_validator

from affetto.adapters.bridge.settings import BridgeSettings, CdeSettings
from affetto.errors import AffettoError
from affetto.registry import ADAPTERS, BACKBONES
from affetto.schema import Settings

BRIDGES = ("cde", "lstm")  # each has a section of its name, and takes no emotion


class Additions(Settings):
    """A backbone, and the adapters that a system adds to it."""

    backbone: Annotated[str, AfterValidator(BACKBONES.known)] = "matcha"
    adapters: list[str] = []
    cde: CdeSettings | None = None
    lstm: BridgeSettings | None = None

    @property
    def emotional(self) -> bool:
        return any(name not in BRIDGES for name in self.adapters)

    @model_validator(mode="before")
    @classmethod
    def _default_sections(cls, given: Any) -> Any:
        if not (isinstance(given, dict) and isinstance(given.get("adapters"), list)):
            return given
        return given | {
            name: given.get(name) or {} for name in BRIDGES if name in given["adapters"]
        }

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        for name in self.adapters:
            ADAPTERS[self.backbone].known(name)
        if len(set(self.adapters)) < len(self.adapters):
            raise AffettoError("List each adapter once.")
        for name in BRIDGES:
            if getattr(self, name) and name not in self.adapters:
                raise AffettoError(f"Add {name} to adapters, or make the {name} section null.")
        if "gst" in self.adapters and len(self.adapters) > 1:
            raise AffettoError("gst is a baseline, and joins no other adapter. List it alone.")
        if self.cde and self.lstm:
            raise AffettoError("A system has one bridge. Choose cde or lstm.")
        return self

    def over(self, earlier: Additions) -> Additions:
        sections = {name: getattr(self, name) or getattr(earlier, name) for name in BRIDGES}
        adapters = [*earlier.adapters, *self.adapters]
        return Additions(backbone=self.backbone, adapters=adapters, **sections)


NONE = Additions()
