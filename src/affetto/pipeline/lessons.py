"""What a system's adapters learn from, whatever the backbone."""

from collections.abc import Set
from pathlib import Path

from torch import nn

from affetto.corpus.manifest import NEUTRAL
from affetto.emotion.anchor import EmotionSpace
from affetto.packs import Pack
from affetto.training.directions import Directions
from affetto.training.settings import AdapterTraining
from affetto.weights import read_weights


def prepare_directions(
    out: Path,
    settings: AdapterTraining,
    embeddings: Path | None,
    anchor: Path | None,
    earlier: Path | None,
) -> tuple[Directions, Set[str]]:
    """With the emotions to train on: the neutral one if there is no `anchor`, or else the others."""
    if not (anchor and embeddings):
        return Directions(None, {}, 1), {NEUTRAL}
    space = EmotionSpace.load(anchor / "emotions.json")
    space = space._replace(gain=settings.embedding_gain, anchored=settings.anchored)
    if earlier and (earlier / "emotions.json").exists():  # with the gain that it learnt
        space = EmotionSpace.load(earlier / "emotions.json")
    space.save(out / "emotions.json")
    own = Pack(embeddings / "embeddings")
    return Directions(space, own, settings.mean_embedding_share), space.directions.keys()


def inherit(adapters: nn.Module, earlier: Path | None) -> set[str]:
    """Take an earlier system's adapters, and give their names."""
    inherited = read_weights(earlier / "adapters.safetensors")[0] if earlier else {}
    adapters.load_state_dict(adapters.state_dict() | inherited)
    return {name.partition(".")[0] for name in inherited}
