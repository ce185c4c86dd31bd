"""Seeded replicates, with the same numbers on one core, on all cores or on a Dask cluster."""

from pybridge.replicates.resamples import drawn_units, run_resamples
from pybridge.replicates.running import check_count, run_replicates, run_tasks

__all__ = ["check_count", "drawn_units", "run_replicates", "run_resamples", "run_tasks"]
