# Making survival curves of every kind.
#
# A set of curves is a list: `fit` is the survfit object, `model` holds the rows behind it, and
# `grouping` says what its strata are: a formula's "curves", a Cox model's "strata", or "paths".

curves_from_model <- function(model, options) {
  route <- curves_route(model, options)
  type <- attr(model$y, "type")
  method <- switch(type, left = , interval = "Turnbull", mright = , mcounting = "Aalen-Johansen",
    if (identical(options$stype, 2)) "Nelson-Aalen" else "Kaplan-Meier"
  )
  if (method != "Aalen-Johansen") refuse_p0(options)
  is_plain <- type %in% c("right", "counting") && !length(model$columns) && !route$is_robust &&
    !has_special(model, "cluster") && !any(c("timefix", "start.time") %in% names(options))
  fit <- if (is_plain) lean_kaplan_meier(model, route$options) else follow_route(route)
  # Sums of weights can leave a curve a rounding error below zero.
  if (any(fit$surv < 0, na.rm = TRUE)) fit$surv <- pmax(fit$surv, 0)
  model$notes <- c(model$notes, route$notes)
  list(
    fit = fit, model = model, grouping = "curves", method = method, is_robust = route$is_robust,
    timefix = !isFALSE(options$timefix), data = route$model$data,
    has_sandwich = route$has_sandwich, display = route$display
  )
}

refuse_p0 <- function(options) {
  if (!is.null(options$p0)) option_error("`p0` is for multi-state outcomes.")
}

# For each curve, in the order of R's arrays: its stratum, its row of new data and its state.
curve_keys <- function(curves) {
  fit <- curves$fit
  strata <- names(fit$strata)
  # R does not name a curve that is the only one.
  if (is.null(strata) && curves$grouping == "curves") strata <- levels(curve_groups(curves$model))
  if (is.null(fit$strata) && length(strata) != 1) strata <- ""
  strata <- group_labels(strata, curves$model)
  counts <- c(length(strata), columns_of(fit), max(1, length(fit$states)))
  places <- arrayInd(seq_len(prod(counts)), counts)
  by_row <- isTRUE(curves$strata_are_rows)
  has_rows <- !is.null(curves$rows) && curves$grouping != "paths"
  list(
    stratum = if (by_row) character(nrow(places)) else strata[places[, 1]],
    row = if (by_row) places[, 1] else places[, 2] * has_rows, state = fit$states[places[, 3]]
  )
}

columns_of <- function(fit) {
  if (is.null(fit$states)) {
    return(NCOL(fit$surv))
  }
  if (length(dim(fit$pstate)) == 3) dim(fit$pstate)[2] else 1
}

describe_curves <- function(curves) {
  fit <- curves$fit
  described <- if (curves$grouping == "curves") describe_rows(curves$model)
  notes <- c(described$notes, curves$notes, interval_note(fit), plateau_note(fit))
  described$notes <- as.character(notes)
  c(list(keys = curve_keys(curves), conf_level = fit$conf.int, method = curves$method), described)
}

interval_note <- function(fit) {
  if (!is.null(fit$lower)) {
    lower <- setdiff(fit$conf.lower, "usual")
    paste0(
      format(100 * fit$conf.int), "% confidence intervals, by the ", fit$conf.type, " method",
      if (length(lower)) paste0(", with the ", lower, " lower limit"), "."
    )
  }
}

plateau_note <- function(fit) {
  last <- if (is.null(fit$states)) as.matrix(fit$surv)[cumsum(stratum_lengths(fit)), ]
  if (any(abs(last - 0.5) < tie_tolerance, na.rm = TRUE)) {
    paste(
      "A curve ends level at one half, so its median has two readings: the printed table gives the",
      "start of that stretch, as R prints it, and the quantiles give its middle, as R's quantile()."
    )
  }
}

survfit_object <- function(curves) repaired(curves$fit, curves$display)
