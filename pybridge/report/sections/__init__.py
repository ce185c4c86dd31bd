"""The parts of a report. Each function yields blocks, and may stop with a reason."""
