from . import plots as plots
from .result_page import write_report as write_report
