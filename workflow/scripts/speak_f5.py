"""speak_f5.py CALLS.json, in F5-TTS's environment, which has no Affetto."""

import json
import sys
from pathlib import Path

from f5_tts.api import F5TTS

given = json.loads(Path(sys.argv[1]).read_bytes())
model = F5TTS(**given["model"])
for call in given["calls"]:
    model.infer(**call)
