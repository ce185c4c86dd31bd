# survival's summaries of a set of curves search all its times for each curve's own. With these
# stand-ins (see stand_ins.R) they search once, so their time is in proportion to the rows.

# `fun`, where picking one curve after another from the same set splits its times only once.
picking_quickly <- function(fun, ...) {
  places <- NULL
  split_once <- function(x, f) if (is.null(places)) places <<- split(x, f) else places
  pick <- with_stand_ins(survival:::`[.survfit`, split = split_once)
  with_stand_ins(fun, `[.survfit` = pick, ...)
}

quick_survmean <- function(x, ...) {
  places <- rep(seq_along(x$strata), x$strata)
  places <- split(seq_along(places), factor_of_distinct(places, seq_along(x$strata)))
  is_equal <- function(a, b) if (identical(substitute(a), quote(stemp))) places[[b]] else a == b
  with_stand_ins(uncompiled(survival:::survmean), `==` = is_equal)(x, ...)
}

# summary() at `times`, without its table of means and medians.
summary_at <- function(fit, times) {
  # summary() stops at entries that are listed before the start time.
  if (any(fit$time < fit$t0)) fit <- at_times(fit, fit$time >= fit$t0)
  summarise <- if (inherits(fit, "survfitms")) {
    summary
  } else {
    picking_quickly(survival:::summary.survfit, survmean = function(...) NULL)
  }
  summarise(fit, times = times, extend = TRUE, rmean = "none")
}

quick_summary <- function(...) {
  with_stand_ins(survival:::summary.survfit, survmean = quick_survmean)(...)
}

quick_quantiles <- function(fit, ...) picking_quickly(survival:::quantile.survfit)(fit, ...)
