from .markers import MarkerFits as MarkerFits
from .markers import coxph_each as coxph_each
from .resampling import Bootstrap as Bootstrap
from .resampling import bootstrap as bootstrap
