"""The active experiment at its real model sizes, on a few utterances and steps."""

import shutil
from pathlib import Path
from typing import Any

from affetto.pipeline.params import Params
from affetto.pipeline.systems import named_rows
from affetto.pipeline.workspace import PARAMS, read_params
from affetto.pipeline.yaml_files import write_yaml
from affetto.places import REHEARSAL
from affetto.training.styletts2.settings import FineTuning

STEPS, SPEAKERS = 2, 2
SENTENCES_TO_TRAIN_ON = {
    "mas": 2,
    "asr": 2,
    "textgrids": 2,
    "mfa": 30,
}  # MFA may have a model to train


def shrunk(params: Params) -> Params:
    params = _one_of_each_kind(params)
    values = params.model_dump()
    judge, reference = min(params.split.judge, 1), min(params.split.reference, 1)
    values["split"] |= {"reference": reference, "minutes": None}
    sentences = 2 + judge + reference + SENTENCES_TO_TRAIN_ON[params.align.name]
    values["corpus"]["sample"] = {"speakers": SPEAKERS, "sentences": sentences}
    values["render"]["sentences"] = min(params.render.sentences, sentences)
    if params.split.by == "speaker":  # whose split names the speakers that it needs
        values["corpus"]["sample"] = {"speakers": 10**6, "sentences": 1}
    else:
        by = "emotion" if params.split.by == "emotion" else "sentence"
        values["split"] |= {"by": by, "test": 1, "validation": 1, "judge": judge, "lists": {}}
    if params.corpus.name == "own":  # a few of its sentences may hold only one emotion
        values["corpus"]["sample"] = None
    values["kokoro"]["clips"] = 2
    if values["calibration"]:
        values["calibration"] |= {"strengths": [1], "clips": 1}
    values["align"]["mas"]["max_collapsed"] = 1  # so few clips and steps say nothing of it
    values["align"]["mfa"]["recipe"] = "monophone"
    trainings: list[Any] = [system["training"] for system in values["systems"].values()]
    trainings += [
        values["matcha"]["pretrain"],
        values["matcha"]["adapt"],
        values["kokoro"]["adapt"],
        values["judge"]["training"],
    ]
    for training in filter(None, trainings):
        training["steps"] = min(training["steps"], STEPS)
    for name, system in values["systems"].items():
        if system["backbone"] == "styletts2":
            system["tuning"] |= _every_phase(params.tuning(name))
    samplers = [part["sampling"] for part in (values, *values["systems"].values())]
    for sampling in filter(None, [*samplers, values["f5"]]):
        sampling["steps"] = min(sampling["steps"], STEPS)
    values["synthesis"] |= {
        "strengths": [a for a in params.synthesis.strengths if a != 1][-1:],
        "free_sentences": min(params.synthesis.free_sentences, 1),
    }
    values |= {"outside": {}, "timed_clips": min(params.timed_clips, STEPS)}  # they lack its clips
    for section, key in (("scoring", "baseline"), ("maps", "system")):
        if values[section] and values[section][key] in params.outside:
            values[section][key] = next(iter(params.systems))
    return Params.model_validate(values | {"experiment": f"{params.experiment} (rehearsal)"})


def _one_of_each_kind(params: Params) -> Params:
    """Each grid's last row, and any other that something names."""
    whole = params.model_copy(update={"seeds": 1}).expanded()
    named = {
        name for system in whole.systems.values() for name in (system.builds_on, system.repeats)
    }
    named |= {params.scoring.baseline, params.maps.system if params.maps else None}
    kept = named | {[*named_rows(*entry)][-1] for entry in params.systems.items()}
    return whole.model_copy(
        update={"systems": {n: s for n, s in whole.systems.items() if n in kept}}
    )


def _every_phase(tuning: FineTuning) -> dict[str, int]:
    """A step with diffusion, then an adversarial one. One pass takes all the memory that a batch does."""
    epochs, sizes = min(tuning.epochs, STEPS), ("batch_size", "adversarial_batch_size")
    return {
        size: min(filter(None, [getattr(tuning, size), tuning.clips_per_pass])) for size in sizes
    } | {
        "epochs": epochs,
        "steps_per_epoch": 1,
        "diffusion_from": 1 if tuning.diffusion_from <= tuning.epochs else STEPS + 1,
        "adversarial_from": epochs if tuning.adversarial_from <= tuning.epochs else STEPS + 1,
        "slm_discriminator_every": 1,
    }


def prepare() -> Path:
    """An empty workspace for it, so that every job runs."""
    params = shrunk(read_params())
    shutil.rmtree(REHEARSAL, ignore_errors=True)
    write_yaml(REHEARSAL / PARAMS, params, "A rehearsal. The next one replaces this folder.")
    return REHEARSAL
