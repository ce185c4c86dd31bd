# Curves from a Cox fit: a set of curves as in curves.R.

curves_from_cox <- function(fit, model, newdata, id, options, limits) {
  refuse_tt(fit, "survival curves")
  display <- display_steps(options)
  options <- without_display(options)
  if (!is.null(newdata)) check_curve_rows(fit, model, nrow(newdata), !is.null(id), limits)
  if (!is.null(options$start.time) && !is.null(fit$y)) {
    options$start.time <- tied_with_fit(options$start.time, fit, fit$y)
  }
  curves <- if (inherits(fit, "coxphms")) {
    multi_state_curves(fit, model, newdata, id, options)
  } else {
    single_event_curves(unpadded(fit), model, newdata, id, options)
  }
  options$ctype <- curves$fit$call$ctype
  if (!is.null(newdata)) options$newdata <- quote(newdata)
  if (!is.null(id)) options$id <- as.name(id)
  curves$fit$call <- as.call(c(quote(survfit), quote(fit), options))
  c(curves, list(
    model = model, grouping = if (is.null(id)) "strata" else "paths", method = "Cox model curves",
    rows = if (!is.null(newdata)) nrow(newdata), timefix = !isFALSE(fit$timefix),
    origin = list(fit = fit, newdata = newdata), display = display
  ))
}

# survfit() makes each row's curve in every stratum, before it picks the row's own.
check_curve_rows <- function(fit, model, count, is_path, limits) {
  y <- if (is.null(fit$y)) model$y else fit$y
  rows <- count * max(1, length(fit$states)) * length(unique(y[, ncol(y) - 1]))
  if (!is_path) {
    way_out <- "Ask for fewer rows, or for a few times with fit.survival(newdata, times=...)."
    cause <- paste("The curves would hold", count_text(12 * rows), "numbers")
    check_limit(12 * rows, limits, "max_cells", cause, way_out)
    check_table_rows(rows, limits, "The curves would have", way_out)
  }
}

run_survfit <- function(fit, newdata, options) {
  if (!is.null(newdata)) options$newdata <- quote(newdata)
  method <- if (inherits(fit, "coxphms")) quote(survfit) else quote(quick_cox_curves)
  without_gap_warning(eval(as.call(c(method, quote(fit), options))))
}

single_event_curves <- function(fit, model, newdata, id, options) {
  refuse_p0(options)
  start <- options$start.time
  options$start.time <- NULL
  own <- late_rows(own_rows(fit, model), start)
  is_path <- !is.null(id)
  rows <- if (is.null(newdata)) mean_row(fit, model) else new_rows(fit, model, newdata, is_path)
  finite_rows(rows)
  if (!is.null(rows$stratum)) {
    has_ended <- !is.na(rows$stratum) & !rows$stratum %in% levels(own$stratum)
    refuse_rows(has_ended, "Nobody in this row's stratum is followed up until `start_time`.")
    rows$stratum <- factor(rows$stratum, levels(own$stratum))
  }
  plain <- plain_rows(rows, nlevels(own$stratum) > 1)
  if (!is.null(id)) {
    plain <- with_paths(plain, fit, rows$data, own$y, id, options)
    options$id <- quote(id)
  }
  is_incomplete <- !stats::complete.cases(plain, rows$stratum)
  refuse_rows(is_incomplete, "The new data has missing values.")
  if (is_path) plain <- in_time_order(plain)
  restated <- plain_cox(fit, own)
  curves <- plain_survfit(restated, plain, options)
  if (!is.null(curves$std.err) && has_sampling_weights(fit)) {
    curves <- with_sampling_errors(curves, fit, own, plain, options)
  }
  curves$newdata <- rows$data
  curves$start.time <- curves$t0 <- start # without t0, summary() takes the mean from zero
  by_row <- !is.null(plain$stratum) && is.null(id)
  list(
    fit = curves, row_strata = if (by_row) as.character(rows$stratum), strata_are_rows = by_row,
    cox = list(fit = fit, own = own, rows = rows, ctype = options$ctype),
    notes = if (identical(options$stype, 1) && length(curves$std.err)) centring_note(fit, restated)
  )
}

centring_note <- function(fit, restated) {
  if (!isTRUE(all.equal(as.numeric(fit$means), restated$means[-length(restated$means)]))) {
    paste(
      "With stype = 1 the standard errors depend on how the columns are centred. Here each is at",
      "its weighted mean. R's change with a factor's reference level."
    )
  }
}

late_rows <- function(own, start) {
  late <- own$y[, ncol(own$y) - 1] >= max(-Inf, start)
  if (!any(own$y[late, ncol(own$y)] == 1)) data_error("There are no events after `start_time`.")
  if (all(late)) {
    return(own)
  }
  for (name in setdiff(names(own), "term")) {
    values <- own[[name]]
    own[[name]] <- if (is.matrix(values)) values[late, , drop = FALSE] else values[late]
  }
  if (!is.null(own$stratum)) own$stratum <- droplevels(own$stratum)
  own
}

# R's default: the mean of each column but a 0/1 one, the mean offset, and no frailty.
mean_row <- function(fit, model) {
  if (strata_interact(fit$terms)) {
    option_error("In a model where strata interact with covariates, curves need `newdata`.")
  }
  if (any(attr(fit$terms, "order") > 1)) {
    warning(
      "The model has interactions, so a curve at the means of its columns describes no subject. ",
      "Pass `newdata`."
    )
  }
  offset <- kept(model, stats::model.offset(model$frame))
  list(
    x = matrix(as.numeric(fit$means), 1), frailty = 0,
    offset = if (is.null(offset)) 0 else stats::weighted.mean(offset, weights_of(model))
  )
}

# Restates the fit with one covariate matrix and one stratum column, a form that survfit() handles
# correctly whatever the formula was. The matrix's last column holds the offset and the frailty,
# with a coefficient of 1.
plain_cox <- function(fit, own, variance = coefficient_variance(fit)) {
  x <- plain_rows(own, FALSE)$x
  has_strata <- nlevels(own$stratum) > 1
  formula <- if (has_strata) y ~ x + strata(stratum) else y ~ x
  environment(formula) <- formula_scope(NULL)
  padded <- matrix(0, ncol(x), ncol(x))
  padded[-ncol(x), -ncol(x)] <- variance
  structure(class = "coxph", list(
    coefficients = c(estimable_coefficients(fit), 1), var = padded, x = x, y = own$y, n = nrow(x),
    means = c(own$weights %*% x) / sum(own$weights), weights = own$weights, method = fit$method,
    strata = if (has_strata) own$stratum, terms = stats::terms(formula, specials = "strata"),
    call = quote(coxph())
  ))
}

# survfit() spends most of its time writing each time as a name, which is far quicker for an
# integer. Only the times' order matters to it, except along a path.
plain_survfit <- function(fit, newdata, options) {
  if (!is.null(options$id)) {
    return(run_survfit(fit, newdata, options))
  }
  y <- unclass(fit$y)
  times <- sort(unique(c(y[, -ncol(y)])), method = "radix")
  ranks <- c(match(y[, -ncol(y)], times), as.integer(y[, ncol(y)]))
  fit$y <- `attributes<-`(ranks, attributes(fit$y))
  curves <- run_survfit(fit, newdata, options)
  curves$time <- times[curves$time]
  curves
}

plain_rows <- function(rows, with_strata) {
  x <- unname(cbind(rows$x, rows$offset + rows$frailty))
  plain <- as_frame(list(x), "x", nrow(x))
  if (with_strata) plain$stratum <- rows$stratum
  plain
}

with_paths <- function(plain, fit, data, own_y, id, options) {
  if (ncol(own_y) != 3) option_error("`id` gives covariate paths, which need (start, stop] data.")
  refuse_if_unmended("path_errors", !isFALSE(options$se.fit))
  spans <- follow_up_in(fit, data, own_y)
  plain$y <- survival::Surv(spans[, 1], spans[, 2], numeric(nrow(spans)))
  plain$id <- data[[id]]
  plain
}

# survfit() joins an id's rows end to end in the order given. That order counts only where the clock
# starts again, as it may in another stratum.
in_time_order <- function(plain) {
  subject <- match(plain$id, unique(plain$id))
  overlaps_in <- function(group) {
    sorted <- order(group, plain$y[, 1])
    later <- sorted[-1]
    earlier <- sorted[-length(sorted)]
    later[group[later] == group[earlier] & plain$y[later, 1] < plain$y[earlier, 2]]
  }
  twice <- overlaps_in(paste(subject, plain$stratum))
  if (length(twice)) data_error("Intervals of one id overlap in the new data.", rows = twice)
  restarts <- subject %in% subject[overlaps_in(subject)]
  plain[order(subject, ifelse(restarts, 0, plain$y[, 1])), , drop = FALSE]
}

# survfit() takes a weight for a count when it computes the baseline's variance, which then shrinks
# as all weights grow. Each event should enter it with its weight squared, as it does in a fit with
# squared weights and the same risk sets.
with_sampling_errors <- function(curves, fit, own, plain, options) {
  refuse_if_unmended("curve_limits")
  if (identical(options$stype, 1)) {
    option_error("With sampling weights, stype=1 has no standard errors. Pass se_fit=False.")
  }
  baseline_variance <- function(own) {
    plain_survfit(plain_cox(fit, own, 0), plain, options)$std.err^2
  }
  squared <- own
  squared$weights <- own$weights^2
  squared$offset <- own$offset - log(own$weights)
  from_coefficients <- pmax(curves$std.err^2 - baseline_variance(own), 0)
  curves$std.err <- curves$std.chaz <- sqrt(from_coefficients + baseline_variance(squared))
  with_limits(curves)
}

baseline_hazard <- function(fit, model, centered) {
  if (inherits(fit, "coxphms")) {
    option_error("For a multi-state model, use pb.survfit(fit, newdata=...).")
  }
  refuse_tt(fit, "baseline hazard")
  own <- own_rows(fit, model)
  row <- if (centered) mean_row(fit, model) else list(x = matrix(0, 1, ncol(own$x)), offset = 0)
  row$frailty <- 0
  risk <- relative_risks(fit, own, row)
  tables <- list()
  for_each_baseline(fit, own, own, FALSE, function(baseline, at) {
    tables[[length(tables) + 1]] <<- list(hazard = baseline$cumhaz * risk, time = baseline$time)
  })
  column <- function(name) lapply(tables, `[[`, name)
  table <- data.frame(hazard = unlist(column("hazard")), time = unlist(column("time")))
  if (nlevels(own$stratum) > 1) {
    table$strata <- gl(length(tables), 1, labels = levels(own$stratum)) |>
      rep(lengths(column("time")))
  }
  if (!all(is.finite(table$hazard)) || max(table$hazard) == 0) {
    data_error(
      "The hazard at zero covariates is beyond the range of a number, since a covariate is far ",
      "from zero. Use centered=True, or subtract a typical value from that covariate."
    )
  }
  table
}
