from typing import Literal

# In assets/papers.yaml, where a table in parts has an entry for each.
TableName = Literal[
    "dtrf_2", "dtrf_3", "dtrf_4", "dtrf_5", "dtrf_6", "dtrf_7", "dtrf_8",
    "cde_1", "cde_2", "cde_3", "cde_4", "cde_5",
]  # fmt: skip
