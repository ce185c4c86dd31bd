# The coefficient table without the rest of the R object.
#
# These take the same Newton steps from the same start as coxph() and survreg(), in the same
# compiled code, so the numbers differ from theirs only by rounding. A better start would be
# quicker still, but would stop at other digits.

# NULL where the model needs the whole object. Anything unusual (a warning, an error, an aliased
# term) is left to coxph() and survreg() too, so their checks and messages are the ones users get.
lean_fit <- function(model, name, options) {
  is_robust <- any(names(model$columns) != "weights") || has_special(model, "cluster")
  fit <- tryCatch(
    if (!is_robust) switch(name, coxph = lean_coxph, survreg = lean_survreg)(model, options),
    warning = function(condition) NULL, error = function(condition) NULL
  )
  if (length(fit$coefficients) && all(is.finite(c(fit$coefficients, fit$var, fit$loglik)))) {
    describe_fit(fit, model)
  }
}

# With nearly collinear columns, rounding decides the digits, and even which term is aliased.
is_well_conditioned <- function(variance) {
  all(diag(variance) > 0) && rcond(variance / tcrossprod(sqrt(diag(variance)))) > 1e-5
}

lean_coxph <- function(model, options) {
  ties <- c(options$ties, "efron")[1]
  tuning <- names(options) %in% names(formals(survival::coxph.control))
  # Fractional weights make coxph() report a robust variance.
  has_fractions <- any(kept(model, model$frame[["(weights)"]]) %% 1 != 0)
  if (!is_plain_cox(model) || has_fractions || ties == "exact" ||
        !all(tuning | names(options) == "ties") || has_shared_variable(model)) {
    return(NULL)
  }
  control <- do.call(survival::coxph.control, options[tuning])
  fit <- fit_cox_design(cox_design(model, control$timefix), ties, control = control)
  if (is_well_conditioned(fit$var)) fit
}

# coxph() warns of these.
has_shared_variable <- function(model) {
  any(all.vars(model$formula[[2]]) %in% all.vars(model$formula[[3]]))
}

# What survfit() does around survfitKM(), without building the model frame again.
lean_kaplan_meier <- function(model, options) {
  groups <- curve_groups(model)
  if (is.null(groups)) groups <- as_factor(rep(1L, nrow(model$y)), "1", FALSE)
  rows <- list(groups = groups, y = with_ties_mended(model$y))
  fit <- eval(as.call(c(quote(survfitKM), quote(groups), quote(y), options)), rows)
  fit$strata <- fit$strata[fit$strata > 0]
  dropped <- which(!model$keep[model$chosen])
  if (length(dropped)) fit$na.action <- structure(dropped, class = "omit")
  fit$call <- model_call(model, "survfit", options)
  structure(fit, class = "survfit")
}

lean_survreg <- function(model, options) {
  if (!identical(names(options), "dist") || options$dist == "t" || has_penalty(model) ||
        has_special(model, "strata") || attr(model$y, "type") != "right") {
    return(NULL)
  }
  x <- design_matrix(model, intercept = TRUE)
  if (ncol(x) < 2 || colnames(x)[1] != "(Intercept)") {
    return(NULL)
  }
  problem <- survreg_problem(model, survival::survreg.distributions[[options$dist]])
  standard <- standardised(x)
  fit <- fit_survreg_design(standard$x, problem)
  if (!is_well_conditioned(fit$var)) {
    return(NULL)
  }
  columns <- seq_len(ncol(x))
  back <- diag(length(fit$coefficients))
  back[columns, columns] <- standard$back
  fit$scale <- if (problem$scale > 0) problem$scale else exp(unname(fit$coefficients[-columns]))
  fit$coefficients <- stats::setNames(drop(back %*% fit$coefficients)[columns], colnames(x))
  fit$var <- back %*% fit$var %*% t(back)
  fit$loglik <- fit$loglik + problem$log_jacobian
  fit$idf <- 1 + (problem$scale == 0)
  fit$dist <- options$dist
  check_survreg(fit, x, model$y)
  fit
}

# The outcome on the scale where the model is linear, with the family of its errors.
survreg_problem <- function(model, distribution) {
  y <- unclass(model$y)
  weights <- weights_of(model)
  problem <- list(
    time = y[, 1], status = y[, 2], weights = weights, family = distribution, log_jacobian = 0,
    offset = kept(model, stats::model.offset(model$frame)), scale = c(distribution$scale, 0)[1]
  )
  if (!is.null(distribution$trans)) {
    events <- problem$status == 1
    problem$log_jacobian <- sum(weights[events] * log(distribution$dtrans(problem$time[events])))
    problem$time <- distribution$trans(problem$time)
    problem$family <- survival::survreg.distributions[[distribution$dist]]
  }
  problem
}

# `back` turns coefficients of the standardised columns into those of the original ones.
standardised <- function(x) {
  back <- diag(ncol(x))
  for (j in seq_len(ncol(x))[-1]) {
    column <- x[, j]
    centre <- mean(column)
    spread <- stats::sd(column)
    x[, j] <- (column - centre) / spread
    back[c(1, j), j] <- c(-centre, 1) / spread
  }
  list(x = x, back = back)
}

# survreg.fit() spends most of its time on its starting values, so it is given them.
fit_survreg_design <- function(x, problem) {
  control <- survival::survreg.control()
  y <- cbind(problem$time, problem$status)
  fit_from <- function(x, log_scale) {
    start <- c(least_squares_start(x, problem, exp(log_scale)), if (problem$scale == 0) log_scale)
    survival::survreg.fit(
      x, y, problem$weights, problem$offset, start, control, problem$family, problem$scale
    )
  }
  if (problem$scale > 0) {
    return(fit_from(x, log(problem$scale)))
  }
  rough_variance <- problem$family$init(problem$time, problem$weights, NULL)[2]
  null_fit <- fit_from(x[, 1, drop = FALSE], log(4 * rough_variance) / 2)
  fit_from(x, null_fit$coefficients[[2]])
}

# One weighted least-squares step from a perfect fit. There every residual is zero, so a row's
# slope and curvature depend only on whether it is censored or an event.
least_squares_start <- function(x, problem, scale) {
  at_zero <- problem$family$density(0, NULL) # F, 1 - F, f, f' / f and f'' / f
  hazard <- at_zero[3] / at_zero[2]
  slope <- c(hazard, -at_zero[4]) / scale
  curvature <- slope^2 - c(-hazard * at_zero[4], at_zero[5]) / scale^2
  kind <- problem$status + 1
  weights <- curvature[kind] * problem$weights
  response <- if (is.null(problem$offset)) problem$time else problem$time - problem$offset
  working <- weights * response + slope[kind] * problem$weights
  drop(solve(crossprod(x * sqrt(weights)), crossprod(x, working)))
}
