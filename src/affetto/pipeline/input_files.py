"""Which files of an input directory enter a job's key: those that its reader uses."""

import re
from collections.abc import Sequence
from functools import partial

from affetto.corpus.folders import select_audio_files, select_by_suffix
from affetto.corpus.listing import select_corpus_files
from affetto.pipeline.digests import FileSelection

# What `transformers` and FunASR load, all from the top level of a model's directory.
MODEL_FILE = re.compile(
    r"[^/]+\.(?:json|ya?ml|safetensors|bin|pt|model|mvn)|(?:merges|tokens|vocab)\.txt"
)


def get_corpus_selection(corpus_name: str) -> FileSelection:
    return FileSelection(f"corpus {corpus_name}", partial(select_corpus_files, corpus_name))


def get_model_selection(named_files: Sequence[str]) -> FileSelection:
    """`named_files` are those that the loader opens, if it does not look for the usual ones."""

    def select_model_files(files: Sequence[str]) -> list[str]:
        if named_files:  # with their companions, such as `model.onnx_data`
            prefixes = tuple(name.removeprefix("./") for name in named_files)
            return [file for file in files if file.startswith(prefixes)]
        return [file for file in files if MODEL_FILE.fullmatch(file)]

    return FileSelection(" ".join(["model", *named_files]), select_model_files)


def _select_textgrids(files: Sequence[str]) -> list[str]:
    if "textgrids.zip" in files:
        return ["textgrids.zip"]
    return select_by_suffix(files, (".textgrid",))


AUDIO = FileSelection("audio", select_audio_files)
TEXTGRIDS = FileSelection("textgrids", _select_textgrids)
