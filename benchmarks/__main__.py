"""python -m benchmarks [NAME ...]: each in a process of its own, so that its memory is its own."""

import json
import sys
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

from affetto.memory import tune_process
from benchmarks import cde, dtrf_train, mas, scoring, synthesis

BENCHMARKS = {
    "mas": (mas.measure,),
    "dtrf_train": (dtrf_train.measure,),
    "cde_train_fp32": (cde.train, "float32"),
    "cde_train": (cde.train, "auto"),
    "cde_infer": (cde.infer,),
    "dtrf_synth": (synthesis.dtrf, synthesis.PAPER_STEPS),
    "dtrf_synth_singly": (synthesis.dtrf, synthesis.PAPER_STEPS, False),
    "dtrf_synth_fast": (synthesis.dtrf,),
    "vocoder": (synthesis.vocoder, "float32"),
    "vocoder_lowered": (synthesis.vocoder, "auto"),
    "kokoro_synth": (synthesis.kokoro,),
    "distortion": (scoring.distortion,),
    "recognition": (scoring.recognition,),
}

tune_process()  # each worker inherits the environment, and then tunes its own allocator
path = Path(__file__).with_name("results.json")
results = json.loads(path.read_text()) if sys.argv[1:] and path.exists() else {}
for name in sys.argv[1:] or BENCHMARKS:
    with ProcessPoolExecutor(1, get_context("spawn"), tune_process) as process:
        results[name] = process.submit(*BENCHMARKS[name]).result()
    print(name, results[name], flush=True)
    path.write_text(json.dumps(results, indent=1) + "\n")
