"""Seeded replicates, with the same numbers on one core, on all cores or on a Dask cluster."""

from pybridge.replicates.running import check_count, run_replicates, run_tasks

__all__ = ["check_count", "run_replicates", "run_tasks"]
