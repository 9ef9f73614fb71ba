channels:
  - conda-forge
dependencies:
  - montreal-forced-aligner=3.3.9
