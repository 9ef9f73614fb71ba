"""What a voice came from, and on what terms."""

from affetto.downloads.catalogue import WEIGHTS
from affetto.downloads.hub import is_folder
from affetto.pipeline.params import Params
from affetto.registry import READERS
from affetto.voice.settings import Source

UNKNOWN = "not known to Affetto"
LICENCES = {
    "arctic": "CMU ARCTIC's permissive notice, which must go with it",
    "demo": "Piper's LJSpeech voice: public domain recordings",
    "esd": "research only",
    "libritts": "CC BY 4.0",
    "ljspeech": "public domain",
    "own": "yours, with the speakers' consent",
    "ravdess": "CC BY-NC-SA 4.0: non-commercial",
    "tess": "CC BY-NC-ND 4.0: non-commercial",
    "vctk": "CC BY 4.0",
    "starter": "CMU ARCTIC's permissive notice, which must go with it",
    "onnx-community/Kokoro-82M-v1.0-ONNX": "Apache 2.0",
    "hexgrad/Kokoro-82M": "Apache 2.0",
    "styletts2_libritts": "the speaker's consent, or telling listeners that it is synthetic",
}


def sources(params: Params, backbone: str) -> list[Source]:
    origins = {
        "kokoro": {"weights": params.kokoro.model, "first style": params.kokoro.start},
        "matcha": {
            "weights": params.matcha.weights,
            "replayed corpus": params.matcha.adapt.replay,
            "vocoder": params.vocoder.weights,
        },
        "styletts2": {"weights": params.styletts2.weights},
    }
    return [
        Source(
            role=role,
            name=_redact_local_path(name, params),
            licence=LICENCES.get(name.partition("@")[0], UNKNOWN),
        )
        for role, name in ({"corpus": params.corpus.name} | origins[backbone]).items()
        if name
    ]


def _redact_local_path(name: str, params: Params) -> str:
    """Return `name` only if it is published. A path would reveal this machine, and enter a key."""
    is_hub_model = name == params.kokoro.model and not is_folder(name)
    is_catalogued = name in READERS.entries or any(name in weights for weights in WEIGHTS.values())
    return name if name == "starter" or is_hub_model or is_catalogued else "a local file"
