channels:
  - conda-forge
dependencies:
  - python=3.11
  - ffmpeg=7
  - pip
  - pip:
      - f5-tts==1.1.22
