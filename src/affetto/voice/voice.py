"""Speaking: the one path behind the pipeline, the command and the API."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from numbers import Integral
from os import PathLike
from pathlib import Path
from typing import Any, get_args

import numpy as np

from affetto.audio.waveform import Speech
from affetto.corpus.manifest import NEUTRAL
from affetto.emotion.anchor import EmotionSpace
from affetto.errors import AffettoError, unknown
from affetto.hardware import resolve_device
from affetto.memory import preserve_environment
from affetto.registry import BACKBONES, EMBEDDERS
from affetto.schema import RESTORE_RESULT, Precision
from affetto.text.markup import Ssml
from affetto.text.phonemes import require_within_limit
from affetto.text.script import plain_passages, with_lexicon
from affetto.text.ssml import MAX_PAUSE_SECONDS, parse_ssml
from affetto.voice.calibration import EAR, Ear, read_calibration
from affetto.voice.card import read_card
from affetto.voice.files import verify_voice_files
from affetto.voice.isolation import PrivateGeneratorMode, use_standard_defaults
from affetto.voice.joining import Performance
from affetto.voice.manner import Emotion, Manner, Options
from affetto.voice.performing import Request, perform
from affetto.voice.pronunciations import Pronunciations, read_lexicon
from affetto.voice.reference import Clip, Reference
from affetto.voice.speaker import Speaker

OPENING = 50  # phonemes of a stream's first phrase, at most: about three seconds


class Voice:
    """A trained system. `speakers` and `emotions` list the names that it accepts."""

    def __init__(
        self,
        folder: str | PathLike[str],
        device: str | None = None,
        pronunciations: Pronunciations | None = None,
        precision: str | None = None,
    ) -> None:
        if not isinstance(folder, str | PathLike):
            raise AffettoError(f"folder is {folder!r:.60}. Give the path of a voice.")
        self.folder = folder = Path(folder).expanduser().absolute()  # the host may chdir later
        self.card = read_card(folder)
        verify_voice_files(folder)
        self.calibration = read_calibration(folder)
        if precision:
            if precision not in get_args(Precision):
                raise unknown("precision", str(precision), get_args(Precision))
            self.card = self.card.model_copy(update={"precision": precision})
        self.lexicon = read_lexicon(pronunciations or {})
        # Bridges alone have no emotion to give, so they act on neutral speech.
        directions = {NEUTRAL: np.empty(0, np.float32)} if self.card.adapters else {}
        if self.card.emotional:
            directions = EmotionSpace.load(folder / "emotions.json").directions
        backend_class = BACKBONES.load(self.card.backbone)
        torch_device = resolve_device(device)
        with use_standard_defaults(), PrivateGeneratorMode():
            self.backend: Speaker = backend_class(folder, self.card, directions, torch_device)
        self.system, self.sample_rate = self.backend.system, self.backend.sample_rate
        self.speakers = list(self.card.speakers)
        self.emotions = list(dict.fromkeys([NEUTRAL, *self.backend.emotions]))

    def say(
        self,
        text: str,
        speaker: str | None = None,
        emotion: Emotion = NEUTRAL,
        strength: float | None = None,
        rate: float = 1.0,
        seed: int = 0,
        reference: Clip | None = None,
        intensity: float | None = None,
    ) -> Performance:
        """`strength` is the paper's α, 1 unless given: at 0, the backbone speaks alone. `intensity` is
        a calibrated share of the usable range. A `reference` clip stands in place of an emotion."""
        return self.say_many([text], speaker, emotion, strength, rate, seed, reference, intensity)[
            0
        ]

    def say_many(
        self,
        texts: Iterable[str],
        speaker: str | None | Sequence[str | None] = None,
        emotion: Emotion | Sequence[Emotion] = NEUTRAL,
        strength: float | None | Sequence[float | None] = None,
        rate: float | Sequence[float] = 1.0,
        seed: int | Sequence[int] = 0,
        reference: Clip | None | Sequence[Clip | None] = None,
        intensity: float | None | Sequence[float | None] = None,
    ) -> list[Performance]:
        """Each result is as if spoken alone. An option is one value, or one for each text."""
        if isinstance(texts, str | bytes) or not np.iterable(texts):
            raise AffettoError("say_many takes a list of texts. For one text, call say.")
        texts = list(texts)
        given = (speaker, emotion, strength, rate, seed, reference, intensity)
        *options, clips, intensities = (_each(value, len(texts)) for value in given)
        heard = {key: self._heard(clip) for key, clip in {id(clip): clip for clip in clips}.items()}
        rows = zip(texts, *options, [heard[id(clip)] for clip in clips], intensities, strict=True)
        requests = [self.request(*row) for row in rows]
        for request in requests:
            if sum(passage.pause or 0 for passage in request.passages) > MAX_PAUSE_SECONDS:
                raise AffettoError(
                    f"The breaks add up to more than {MAX_PAUSE_SECONDS}s, and say returns all the "
                    "audio in one array. Call stream, which uses constant memory."
                )
        return self.fulfil(requests)

    def stream(
        self,
        text: str,
        speaker: str | None = None,
        emotion: Emotion = NEUTRAL,
        strength: float | None = None,
        rate: float = 1.0,
        seed: int = 0,
        reference: Clip | None = None,
        intensity: float | None = None,
        prompt: bool = True,
    ) -> Iterator[Performance]:
        """A chunk for each phrase. With `prompt`, a long first sentence is split to start sooner."""
        given = speaker, emotion, strength, rate, seed, self._heard(reference), intensity
        request = self.request(text, *given)._replace(opening=OPENING if prompt else None)
        return (chunk for _, chunk in perform(self.backend, [request], streaming=True))

    def request(
        self,
        text: str,
        speaker: str | None = None,
        emotion: Emotion = NEUTRAL,
        strength: float | None = None,
        rate: float = 1.0,
        seed: int = 0,
        reference: Reference | None = None,
        intensity: float | None = None,
    ) -> Request:
        """Refuses all that would fail, before any of it is spoken."""
        if not isinstance(text, str):
            raise AffettoError(f"The text is of type {type(text).__name__}. Give a str.")
        options = Options(speaker, emotion, strength, rate, reference, intensity)

        def manner(marks: Mapping[str, Any]) -> Manner:
            marked = options.under(marks) if marks else options
            return marked.manner(self.speakers, self.backend.emotions, self.calibration)

        plain = manner({})
        if isinstance(seed, bool) or not (isinstance(seed, Integral) and 0 <= int(seed) < 2**32):
            raise AffettoError(f"The seed is {seed!r}. Give a whole number from 0 to {2**32 - 1}.")
        require_within_limit(text)
        marked = isinstance(text, Ssml)
        passages = parse_ssml(text, manner) if marked else plain_passages(text)
        passages = [with_lexicon(passage, self.lexicon) for passage in passages]
        phonemes = [passage.phonemes if passage.pieces else "" for passage in passages]
        if not any(phonemes):
            raise AffettoError("The markup has no words. Give at least one word to speak.")
        for passage, sounds in zip(passages, phonemes, strict=True):
            self.backend.tokens(sounds + "".join(piece.sounds or "" for piece in passage.pieces))
        key = text, plain, intensity, int(seed), marked and repr(options)
        return Request(key, passages, phonemes, manner, int(seed))

    def fulfil(self, requests: Sequence[Request]) -> list[Performance]:
        chunks: dict[Any, list[Performance]] = {request.key: [] for request in requests}
        for request, chunk in perform(self.backend, [*{r.key: r for r in requests}.values()]):
            chunks[request.key].append(chunk)
        return [
            Performance.of(np.concatenate(own), self.sample_rate, [w for c in own for w in c.words])
            for own in (chunks[request.key] for request in requests)
        ]

    def _heard(self, clip: Clip | None) -> Reference | None:
        if clip is None:
            return None
        with preserve_environment():
            reference = Reference(clip)
            if not self.backend.takes_references:
                ear, embed = self._ear
                with use_standard_defaults(), PrivateGeneratorMode():
                    reference.emotions = ear.hear(embed(reference.speech))
        return reference

    @cached_property
    def _ear(self) -> tuple[Ear, Any]:
        if not self.card.emotional:
            raise AffettoError("This voice has no emotions, so it takes no reference clip.")
        if not (path := self.folder / EAR).exists():
            raise AffettoError(
                f"{path} is missing, and a reference clip needs it. {RESTORE_RESULT}"
            )
        ear = Ear.read(path)
        embedder_class = EMBEDDERS.load(ear.embedder.name)
        with use_standard_defaults(), PrivateGeneratorMode():
            return ear, embedder_class(ear.embedder, self.backend.device)


def _each(value: Any, count: int) -> list[Any]:
    single = isinstance(value, str | bytes | Speech | Mapping) or not np.iterable(value)
    values = [value] * count if single else list(value)
    if len(values) != count:
        raise AffettoError(
            f"There are {count} texts but {len(values)} values of an option. Give one each."
        )
    return values
