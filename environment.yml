# From the repository's root: conda env create -f environment.yml
name: affetto
channels:
  - conda-forge
dependencies:
  - python=3.14
  - git
  - pip
  - pip:
      - --constraint constraints.txt
      - --editable .
