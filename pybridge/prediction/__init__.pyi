from .effect_curves import EffectCurve as EffectCurve
from .effect_curves import effect as effect
from .pooling import PooledFit as PooledFit
from .pooling import pool as pool
from .standardization import StandardizedCurves as StandardizedCurves
from .standardization import standardize as standardize
from .validation import Validation as Validation
from .validation import validate as validate
