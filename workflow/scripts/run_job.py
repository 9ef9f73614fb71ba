"""run_job.py STAMP LOG THREADS"""

import sys

from affetto.pipeline.runner import main

main(*sys.argv[1:])
