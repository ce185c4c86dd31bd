# Fitting a parametric model, around the cases that survreg() gets wrong or cannot do.

problem_of <- function(model, options) {
  survreg_problem(
    model$y, evaluated_distribution(options$dist, model), kept(model, model$frame[["(weights)"]]),
    kept(model, stats::model.offset(model$frame)), strata_of(model), options$scale, options$parms
  )
}

# The fit, and the route that gives it.
fit_survreg <- function(model, options) {
  is_robust <- c(options$robust, !is.null(clusters_of(model)))[1]
  refuse_if_unmended("robust_survreg", is_robust && !is.null(model$columns$weights))
  dist <- evaluated_distribution(options$dist, model)
  if (is.list(dist)) check_own_distribution(dist, model)
  if (has_penalty(model) && (is.function(errors_of(dist)) || errors_of(dist) == "t")) {
    option_error(
      "survival has no penalised terms for dist=\"t\" or your own density. For a smooth effect, ",
      "use ns()."
    )
  }
  # survreg() cannot rebuild the frame of a fit whose clusters have missing values.
  if (is_robust) options$model <- TRUE
  route <- new_route(with_open_intervals(model, dist), "survreg", options)
  if (has_penalty(model)) route$model <- with_strata_first(route$model)
  route <- with_fit_repairs(route, is_robust)
  if (isTRUE(options$maxiter <= 1)) {
    route <- with_note(route, "With maxiter = ", options$maxiter, " this is not the best fit.")
    return(list(fit = follow_route(route), route = route))
  }
  problem <- problem_of(model, options)
  x <- design_from(attr(model$frame, "terms"), model$frame, TRUE, rows = model$keep)
  is_free <- !is_penalised_column(model, x)
  if (nrow(x) < sum(is_free)) {
    data_error("There are ", sum(is_free), " coefficients but ", nrow(x), " rows. Use fewer terms.")
  }
  if (has_penalty(model)) refuse_aliased(x[, is_free, drop = FALSE])
  started_at <- function(init) {
    if (!is.null(init)) {
      route$options[c("init", "toler.chol")] <- list(init, aliasing_tolerance(x, init))
    }
    route
  }
  # Where the scale is tiny, survreg() can miss an aliased column and fit the rounding errors.
  aliased <- aliased_columns(x[, is_free, drop = FALSE], 1e-12)
  passes <- function(fit) {
    sum(is.na(fit$coefficients)) >= length(aliased) &&
      is_converged(fit, problem, x, is_free, c(options$rel.tolerance, 1e-9)[1])
  }
  fit <- fit_to_maximum(
    function(init) follow_route(started_at(init)), passes,
    function() better_start(problem, x, is_free),
    if (length(aliased)) paste0(" Take out ", toString(aliased), ", a combination of other terms.")
  )
  if (!is.null(attr(fit, "init"))) {
    route <- with_note(
      started_at(attr(fit, "init")), "survreg() stopped short of the maximum from its own start, ",
      "and was started again from a better one."
    )
  }
  check_survreg(fit, x, model$y)
  with_null_at_maximum(structure(fit, init = NULL), route, problem)
}

# Penalised coefficients start at zero.
better_start <- function(problem, x, is_free) {
  start <- likelihood_maximum(problem, x[, is_free, drop = FALSE])
  is_coefficient <- seq_along(start) <= sum(is_free)
  c(replace(numeric(ncol(x)), is_free, start[is_coefficient]), start[!is_coefficient])
}

# survreg() takes a parameter for aliased if its information is small beside the largest, as it is
# for any coefficient when the outcome's unit is small. It may do so only if some column is aliased.
aliasing_tolerance <- function(x, init) {
  decomposed <- qr(x)
  if (decomposed$rank == ncol(x)) {
    return(1e-40)
  }
  # An aliased column's information is rounding error, which grows with its size over the scale.
  size <- sum(x[, decomposed$pivot[-seq_len(decomposed$rank)]]^2)
  log_scale <- if (length(init) > ncol(x)) max(init[-seq_len(ncol(x))]) else 0
  min(1e-3, max(1e-10, 1e-13 * size) * exp(-2 * log_scale))
}

aliased_columns <- function(x, tolerance = 1e-7) {
  decomposed <- qr(x, tolerance)
  colnames(x)[decomposed$pivot[seq_len(ncol(x)) > decomposed$rank]]
}

refuse_aliased <- function(x) {
  if (length(aliased <- aliased_columns(x))) {
    data_error(
      toString(aliased), " is a combination of other terms, which survival cannot allow for ",
      "beside a penalised term. Take it out."
    )
  }
}

is_penalised_column <- function(model, x) {
  if (!has_penalty(model)) {
    return(logical(ncol(x)))
  }
  is_penalised <- vapply(model$frame, inherits, NA, "coxph.penalty")
  attr(x, "term") %in% names(model$frame)[is_penalised]
}

with_null_at_maximum <- function(fit, route, problem) {
  is_own_null <- identical(names(fit$coefficients), "(Intercept)")
  if (!is_own_null && !is_null_at_maximum(problem, fit$icoef, fit$loglik[1])) {
    init <- likelihood_maximum(problem, intercept_only(problem))
    repair <- call("with_null_model", quote(fit), init)
    fit <- repaired(fit, list(repair))
    if (!is_null_at_maximum(problem, fit$icoef, fit$loglik[1])) {
      fit_error("The fit is degenerate: no maximum was found for the model without covariates.")
    }
    route <- with_repair(
      route, repair, "survreg() stopped short of the null model's maximum, so that model was ",
      "fitted again from a better start."
    )
  }
  list(fit = fit, route = route)
}

# An interval from zero is a left-censored time. survreg() knows that of the other distributions.
with_open_intervals <- function(model, dist) {
  y <- unclass(model$y)
  is_unaware <- identical(dist, "loglogistic") || !is_pinned_survival()
  if (!is_unaware || model$rules$times != "positive" || ncol(y) < 3 || all(y[, 1] > 0)) {
    return(model)
  }
  parts <- outcome_parts(model$formula[[2]])
  if (is.null(parts$event)) {
    parts$time <- bquote(replace(.(parts$time), .(parts$time) == 0, NA))
  } else {
    parts$event <- bquote(replace(.(parts$event), .(parts$time) == 0, 2))
    parts$time <- bquote(ifelse(.(parts$time) == 0, .(parts$time2), .(parts$time)))
  }
  model$formula[[2]] <- as.call(c(quote(Surv), parts))
  model
}
