# The Snakemake profile that `dvc repro` uses unless SNAKEMAKE_PROFILE names another.
cores: all
