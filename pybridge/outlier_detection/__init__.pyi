from .calibrated_result import Outliers as Outliers
from .calibrated_test import outliers as outliers
from .envelopes import Envelopes as Envelopes
from .screening import screen_residuals as screen_residuals
from .search import candidates_by_start as candidates_by_start
from .search import forward_search as forward_search
from .search_result import ForwardSearch as ForwardSearch
