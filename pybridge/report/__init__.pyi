from . import plots as plots
from .reproduction_page import write_reproduction as write_reproduction
from .result_page import write_report as write_report
