# The faults of older versions of survival, which a user's own R may have. From survival's NEWS.

# The version that renv.lock pins. Only there are survival's private routines called.
pinned_survival <- "3.8-12"

survival_version <- getNamespaceVersion("survival")[[1]]

is_pinned_survival <- function() survival_version == pinned_survival

# Each fault's name, the first version without it, and what is wrong before that.
mended_faults <- list(
  tt_strata = c("3.5-6", "A fit with tt() and strata on (start, stop] data"),
  weighted_states = c("3.6-1", "The standard error of weighted multi-state curves"),
  moving_subjects = c("3.6-1", "The number at risk where a subject moves between curves"),
  weighted_concordance = c("3.6-5", "A concordance with time weights on (start, stop] data"),
  multi_state_ties = c("3.7-2", "The default for ties in a multi-state model"),
  robust_survreg = c("3.8-0", "The robust variance of a weighted parametric fit"),
  path_errors = c("3.8-0", "The standard error of a curve along a covariate path"),
  late_mean = c("3.8-4", "The restricted mean of curves with a start time"),
  robust_penalised = c("3.8-4", "The robust variance of a penalised fit"),
  multi_state_residuals = c("3.8-4", "A residual of a multi-state model"),
  curve_limits = c("3.8-4", "The interval of a robust curve of this kind"),
  multi_state_curves = c("3.8-9", "A curve from a multi-state Cox model"),
  shared_baselines = c("3.8-10", "A multi-state fit with shared baseline hazards"),
  weighted_schoenfeld = c("3.8-10", "A Schoenfeld residual of a weighted fit")
)

# `applies` is evaluated only on a version that has the fault.
refuse_if_unmended <- function(fault, applies = TRUE) {
  found <- mended_faults[[fault]]
  if (!is_pinned_survival() && package_version(survival_version) < found[1] && applies) {
    option_error(
      found[2], " is wrong in survival ", survival_version, ". Version ", found[1],
      " mended it: update survival, or use the managed runtime."
    )
  }
}
