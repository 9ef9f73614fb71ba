"""Loading a `transformers` model whole."""

import logging
import pickle
import threading
from collections.abc import Iterator, Set
from contextlib import contextmanager
from typing import Any

import numpy as np
import soxr
import torch
import transformers
from safetensors import SafetensorError

from affetto.downloads.hub import hub_folder
from affetto.errors import AffettoError
from affetto.hardware import best_device
from affetto.onednn import use_onednn

_LOAD_LOCK = threading.Lock()


def load_pretrained(
    kind: Any,
    reference: str,
    fresh: Set[str] = frozenset(),
    device: torch.device | None = None,
    **config: Any,
) -> Any:
    """`transformers` leaves missing weights at random; only the `fresh` ones may be."""
    directory = hub_folder(reference)
    try:
        with _suppress_load_report():
            model, report = kind.from_pretrained(
                directory,
                weights_only=True,  # WavLM is published only as a pickle
                dtype="float32",
                output_loading_info=True,
                **config,
            )
        fault = ", ".join(sorted(set(report["missing_keys"]) - fresh)[:3])
    except (OSError, RuntimeError, SafetensorError) as error:
        fault = str(error)
    except pickle.UnpicklingError:
        fault = "its file holds more than plain weights"
    if fault:
        raise AffettoError(
            f"{reference} does not load as a {kind.__name__} (missing or unfit: {fault}). "
            f"Name a model of that kind; or, if the files in {directory} are damaged, replace them."
        )
    use_onednn(model)
    return model.eval().to(device or best_device())


@contextmanager
def _suppress_load_report() -> Iterator[None]:
    """Hide the progress bar and the list of unused weights, for this thread and this block only."""
    thread_id = threading.get_ident()
    logger = logging.getLogger("transformers.modeling_utils")

    def filter_record(record: logging.LogRecord) -> bool:
        return record.thread != thread_id or record.levelno >= logging.ERROR

    def create_progress_bar(factory: Any, args: Any, kwargs: dict[str, Any]) -> Any:
        if threading.get_ident() == thread_id:
            return factory(*args, **kwargs | {"disable": True})
        return previous_hook(factory, args, kwargs) if previous_hook else factory(*args, **kwargs)

    with _LOAD_LOCK:
        previous_hook = transformers.logging.set_tqdm_hook(create_progress_bar)
        logger.addFilter(filter_record)
        try:
            yield
        finally:
            logger.removeFilter(filter_record)
            transformers.logging.set_tqdm_hook(previous_hook)


class WaveformInput:
    """Audio as a WavLM model's own settings ask for it."""

    SHORTEST = 8000  # samples; its x-vector head and its masks in training need a few frames

    def __init__(self, reference: str) -> None:
        try:
            self.extractor = transformers.Wav2Vec2FeatureExtractor.from_pretrained(
                hub_folder(reference)
            )
        except OSError as error:
            raise AffettoError(
                f"{reference} has no preprocessor_config.json. Name a whole WavLM model."
            ) from error

    def __call__(self, audio: np.ndarray, sample_rate: int) -> np.ndarray:
        rate = self.extractor.sampling_rate
        values = self.extractor(soxr.resample(audio, sample_rate, rate), sampling_rate=rate)
        audio = values.input_values[0]
        return np.pad(audio, (0, max(0, self.SHORTEST - len(audio))))
