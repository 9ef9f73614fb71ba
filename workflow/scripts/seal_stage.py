"""seal_stage.py STAGE"""

import sys

from affetto.errors import AffettoError
from affetto.pipeline.plan import Plan
from affetto.pipeline.stages import seal

try:
    seal(Plan.active(trusting=True), sys.argv[1])
except AffettoError as error:
    sys.exit(f"Error: {error}")
