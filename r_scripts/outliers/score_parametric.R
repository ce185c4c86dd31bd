# The test's design and scores for a model from survreg(). Its `y` holds each row's only or first
# limit, on the scale where the model is linear, and whether that ends in an event.

parametric_design <- function(model, estimable, options) {
  if (has_penalty(model)) {
    option_error("The outlier test takes no penalised term. For a smooth effect, use ns().")
  }
  options <- call_options(options)
  problem <- problem_of(model, options)
  design <- sort_design(list(
    x = design_matrix(model, intercept = TRUE)[, estimable, drop = FALSE],
    y = cbind(problem$time, problem$status > 0), strata = problem$strata,
    weights = problem$weights, offset = problem$offset
  ))
  upper <- replace(problem$time, problem$rows$interval, problem$upper)
  dist <- evaluated_distribution(options$dist, model)
  design <- c(design, list(
    limits = cbind(problem$time, upper, problem$status)[design$row, , drop = FALSE],
    recorded = unclass(model$y)[design$row, 1], fixed_scale = problem$fixed_scale,
    is_whole_term = whole_terms(model, design$x),
    is_log_time = is.character(dist) && !is.null(distribution_from(dist)$trans)
  ))
  with_errors(design, dist, options$parms)
}

with_errors <- function(design, dist, df = NULL) {
  errors <- errors_of(dist)
  design$errors <- if (is.function(errors)) dist else survival::survreg.distributions[[errors]]
  design$parms <- if (identical(errors, "t")) c(df = c(df, 4)[[1]])
  design$family <- error_family(errors, design$parms)
  design
}

is_parametric <- function(design) !is.null(design$family)

# The fit to some rows, or NULL. As fit_to_maximum() does, it distrusts survreg()'s convergence.
parametric_fit <- function(design, rows) {
  part <- design_subset(design, rows)
  limits <- design$limits[rows, , drop = FALSE]
  kinds <- lapply(c(right = 0, exact = 1, left = 2, interval = 3), function(k) {
    which(limits[, 3] == k)
  })
  problem <- c(part[c("weights", "offset", "strata", "family")], list(
    time = limits[, 1], upper = limits[kinds$interval, 2], rows = kinds, log_jacobian = 0,
    fixed_scale = design$fixed_scale
  ))
  fit_from <- function(init) {
    fit <- survival::survreg.fit(
      part$x, if (length(kinds$interval)) limits else limits[, -2, drop = FALSE], part$weights,
      part$offset, init, survival::survreg.control(toler.chol = 1e-14), design$errors,
      c(design$fixed_scale, 0)[1], length(design$groups), part$strata, design$parms
    )
    columns <- seq_len(ncol(part$x))
    fit$scale <- c(design$fixed_scale, exp(fit$coefficients[-columns]))
    fit$coefficients <- fit$coefficients[columns]
    fit
  }
  tryCatch(
    suppressWarnings(fit_to_maximum(
      fit_from, function(fit) is_converged(fit, problem, part$x),
      function() likelihood_maximum(problem, part$x)
    )),
    pybridge_fit_error = function(condition) NULL
  )
}

# As score_cox(). A row that is censored in an interval outlived its start, and died by its end.
score_parametric <- function(design, trusted, remote) {
  fit <- parametric_fit(design, trusted)
  if (is.null(fit)) fit <- parametric_fit(design, TRUE)
  if (is.null(fit)) fit_error("The outlier test found no fit to these rows. Use fewer terms.")
  lp <- log_risk(design, fit$coefficients)
  scale <- fit$scale[design$strata]
  if (is.null(design$fixed_scale)) {
    # Maximum likelihood understates the scale, as it does a residual variance.
    events <- sum(has_event(design$y)[trusted])
    scale <- scale * sqrt(events / max(events - ncol(design$x), 1))
  }
  variance <- fit$var
  # As in trusted_fit(), a coefficient that these rows cannot estimate gets a huge variance.
  for (column in which(diag(variance) == 0)) variance[column, column] <- 1e8
  in_stratum <- outer(design$strata, seq_along(fit$scale), "==")
  tail_of <- function(limit, lower, applies) {
    z <- (limit - lp) / scale
    by_scale <- if (is.null(design$fixed_scale)) z * in_stratum
    error <- quadratic_form(cbind(design$x / scale, by_scale), variance)
    applies * tail_surprise(design$family, z, error, lower, remote)
  }
  limits <- design$limits
  hazard_by <- function(limit) -design$family$tail((limit - lp) / scale, FALSE)
  list(
    late = tail_of(limits[, 1], FALSE, limits[, 3] != 2),
    early = tail_of(limits[, 2], TRUE, limits[, 3] != 0),
    hazard = hazard_by(limits[, 1]) * (limits[, 3] != 2), early_hazard = hazard_by(limits[, 2]),
    lp = -lp, scale = scale
  )
}

# The surprise of a tail beyond the standardised residual `z`, whose variance is `error`.
tail_surprise <- function(family, z, error, lower, remote) {
  minus_log <- function(z) pmin.int(-family$tail(z, lower), 1e100)
  plain <- minus_log(z)
  slope <- (minus_log(z + 1e-4) - plain) / 1e-4
  surprise <- gamma_surprise(plain, pmax.int(error * (slope / plain)^2, 1e-10))
  # Where a row is extrapolated to, or its tail underflows, this is Laplace's approximation.
  for (row in which((remote & error > 0.5 | plain == 1e100) & plain > 2)) {
    cost <- function(at) (z[row] - at)^2 / (2 * error[row]) + minus_log(at)
    surprise[row] <- stats::optimize(cost, c(0, sign(z[row]) * min(abs(z[row]), 30)))$objective
    surprise[row] <- min(surprise[row], plain[row])
  }
  surprise
}
