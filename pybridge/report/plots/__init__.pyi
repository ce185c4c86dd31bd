from .curves import plot_curves as plot_curves
from .forest import plot_forest as plot_forest
from .panels import off_screen as off_screen
from .residuals import plot_influence as plot_influence
from .residuals import plot_residuals as plot_residuals
from .saving import PLOT_SUFFIXES as PLOT_SUFFIXES
from .saving import save_plot as save_plot
from .schoenfeld import plot_schoenfeld as plot_schoenfeld
