"""Something to download. The clients are imported late, since a run with nothing to do needs none."""

from pathlib import Path
from typing import Literal

from affetto.downloads.catalogue import CORPORA, WEIGHTS, Remote
from affetto.errors import AffettoError
from affetto.files import sha256
from affetto.pipeline.workspace import TEMPLATE, read_site
from affetto.places import from_home
from affetto.schema import Settings

ENVIRONMENTS = {name: TEMPLATE / f"workflow/envs/{name}.yaml" for name in ("mfa", "f5")}


class Wanted(Settings):
    kind: Literal["model", "wheel", "weights", "corpus", "mfa", "f5"]
    name: str = ""
    files: list[str] = []  # of a model that has none of the usual ones

    def cached(self) -> bool:
        from affetto.downloads import archives, conda, http, hub, wheels

        match self.kind:
            case "model":
                return hub.cached_folder(self.name, self.files) is not None
            case "wheel":
                return wheels.cached_path(self.name).exists()
            case "weights":
                return http.cached_path(self._remotes[0]).exists()
            case "corpus":
                return archives.cached_folder(self._remotes).exists()
        return bool(_own(self.kind)) or conda.is_built(ENVIRONMENTS[self.kind])

    def fetch(self) -> Path:
        """Its place on this machine. The network is used only if it is not cached."""
        from affetto.downloads import archives, conda, http, hub, wheels

        match self.kind:
            case "model":
                return hub.hub_folder(self.name, self.files)
            case "wheel":
                return wheels.wheel_file(self.name)
            case "weights":
                return http.fetched(self._remotes[0])
            case "corpus":
                return archives.unpacked(self._remotes)
        return _own(self.kind) or conda.environment(ENVIRONMENTS[self.kind])

    def identify(self, fetched: Path) -> str:
        """As the report names it: with its revision, or its checksum if none is published."""
        from affetto.downloads import hub

        if self.kind == "weights":
            return f"{self.name}, SHA-256 {sha256(fetched)}"
        if self.kind == "model" and "@" not in self.name and hub.is_on_hugging_face(self.name):
            return f"{self.name}@{fetched.name}"
        if self.kind == "mfa":
            builds = fetched.glob("conda-meta/montreal-forced-aligner-*.json")
            return next((build.stem for build in builds), "montreal-forced-aligner")
        if self.kind == "f5":
            return next(
                (found.stem for found in fetched.glob("lib/*/*/f5_tts-*.dist-info")), "f5-tts"
            )
        return self.name

    def require_reachable(self) -> None:
        """Without fetching it, or anything large."""
        from affetto.downloads import conda, http, hub

        match self.kind:
            case "model":
                hub.require_reachable(self.name)
            case "wheel":
                self.fetch()
            case "mfa" | "f5":
                conda.installer(ENVIRONMENTS[self.kind])
            case _:
                for remote in self._remotes:
                    http.require_reachable(remote)

    @property
    def _remotes(self) -> tuple[Remote, ...]:
        if self.kind == "corpus":
            return CORPORA[self.name].archives
        return tuple(files[self.name] for files in WEIGHTS.values() if self.name in files)


def _own(kind: str) -> Path | None:
    """The environment that the site's settings name."""
    if not (written := getattr(read_site(), kind)):
        return None
    if not (
        from_home(written) / "bin" / (program := {"mfa": "mfa", "f5": "python"}[kind])
    ).exists():
        raise AffettoError(
            f"{written} has no bin/{program}. Set {kind} in config/site.yaml to an environment that "
            "has it, or remove it to have one built."
        )
    return from_home(written)
