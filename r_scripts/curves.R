# Making survival curves of every kind.
#
# A set of curves is a list: `fit` is the survfit object, `model` holds the rows behind it, and
# `grouping` says what its strata are: a formula's "curves", a Cox model's "strata", or "paths".

curves_from_model <- function(model, options) {
  if (!is.null(attr(attr(model$frame, "terms"), "offset"))) {
    option_error("survfit() would ignore the offset. Take it out of the formula.")
  }
  type <- attr(model$y, "type")
  method <- switch(type, left = , interval = "Turnbull", mright = , mcounting = "Aalen-Johansen",
    if (identical(options$stype, 2)) "Nelson-Aalen" else "Kaplan-Meier"
  )
  if (method != "Aalen-Johansen") refuse_p0(options)
  is_plain <- type == "right" && !length(model$columns) && !has_special(model, "cluster") &&
    !any(c("timefix", "start.time") %in% names(options)) &&
    all(attr(attr(model$frame, "terms"), "order") == 1)
  fit <- if (is_plain) lean_kaplan_meier(model, options) else run_model(model, "survfit", options)
  list(fit = fit, model = model, grouping = "curves", method = method)
}

refuse_p0 <- function(options) {
  if (!is.null(options$p0)) option_error("`p0` is for multi-state outcomes.")
}

curves_from_cox <- function(fit, model, newdata, id, options, limits) {
  if (is.null(fit$states)) refuse_p0(options)
  if (!is.null(newdata)) {
    ready <- with_new_data(fit, model, newdata)
    fit <- ready$fit
    newdata <- ready$data
    refuse_rows(!stats::complete.cases(newdata), "The new data has missing values.")
    times <- length(unique(fit$y[, ncol(fit$y) - 1]))
    cells <- 12 * nrow(newdata) * max(1, length(fit$states)) * times # a dozen columns of each
    check_limit(
      cells, limits, "max_cells", paste("The curves would hold", count_text(cells), "numbers"),
      "Ask for fewer rows, or for a few times with fit.survival(newdata, times)."
    )
    options$newdata <- quote(newdata)
    if (!is.null(id)) {
      options$id <- as.name(id)
      fit <- with_event_status(fit)
    }
  }
  curves <- eval(as.call(c(quote(survfit), quote(fit), options)))
  curves$call <- as.call(c(quote(survfit), quote(fit), options))
  has_strata <- !is.null(attr(fit$terms, "specials")$strata)
  by_row <- has_strata && !is.null(newdata) && all(new_data_names(fit)$strata %in% names(newdata))
  list(
    fit = curves, model = model, grouping = if (is.null(id)) "strata" else "paths",
    method = "Cox model curves", rows = if (!is.null(newdata)) nrow(newdata),
    row_strata = if (by_row) stratum_labels(fit, newdata),
    strata_are_rows = by_row && is.null(id) && is.null(fit$states)
  )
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
  rows <- if (curves$grouping == "curves") describe_rows(curves$model)
  c(list(keys = curve_keys(curves), conf_level = curves$fit$conf.int, method = curves$method), rows)
}

survfit_object <- function(curves) curves$fit

baseline_hazard <- function(fit, centered) {
  table <- survival::basehaz(fit, centered = centered)
  if (!all(is.finite(table$hazard)) || max(table$hazard) == 0) {
    data_error(
      "The hazard at zero covariates is beyond the range of a number, since a covariate is far ",
      "from zero. Use centered=True, or subtract a typical value from that covariate."
    )
  }
  table
}
