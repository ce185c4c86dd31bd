# A Cox fit's by-products, by R's conventions or by a peer's. Aliased terms are left out.
#
# `fit` is the user's fit or a rerun, and `how` says what else the peer does differently.

# survfit()'s `curves`, and the `shift` that takes their log hazard to the fit's means.
baseline_curves <- function(fit, model, how) {
  weights <- or_constant(fit$weights, 1, model)
  mean_offset <- stats::weighted.mean(offsets_of(model), weights)
  arguments <- list(quote(fit), se.fit = FALSE)
  arguments$ctype <- how$ctype
  shift <- 0
  if (strata_interact(fit$terms)) {
    # survfit() has no default curve for such a fit, but has one for its linear predictor.
    rows <- list(y = fit$y, lp = fit$linear.predictors, s = stratum_codes(model), w = weights)
    arguments[[1]] <- eval(quote(coxph(y ~ offset(lp) + strata(s), weights = w, ties = ties)),
      c(rows, ties = fit$method)
    )
    shift <- mean_offset - stats::weighted.mean(rows$lp, weights)
  }
  curves <- suppressWarnings(do.call(survival::survfit, arguments))
  list(curves = curves, shift = shift, mean_offset = mean_offset, fit = fit)
}

# Each row of `items` is a stratum, counted from 0, and a time.
verified_baseline <- function(baseline, model, items, how) {
  shift <- baseline$shift
  if (!is.null(how$centre)) {
    fit <- baseline$fit
    centre <- if (how$centre == "means") colMeans(design_matrix(model)) else 0
    shift <- shift + sum((centre - fit$means) * fit$coefficients, na.rm = TRUE) -
      baseline$mean_offset
  }
  read_steps(baseline$curves, "cumhaz", items, 0, isTRUE(how$before)) * exp(shift)
}

verified_residuals <- function(fit, model, type, how) {
  fit <- unpadded(fit)
  weighted <- if (isTRUE(how$weighted)) list(weighted = TRUE) else list()
  values <- unname(as.matrix(residuals_of(fit, type, weighted)$values))
  if (type != "schoenfeld") {
    return(values)
  }
  by_row <- matrix(NA_real_, nrow(fit$y), ncol(values))
  by_row[event_order(fit, model), ] <- values
  by_row
}

or_constant <- function(values, constant, model) {
  if (is.null(values)) rep(constant, nrow(model$y)) else c(values)
}

stratum_codes <- function(model) or_constant(codes_of(strata_of(model)), 0, model)

offsets_of <- function(model) or_constant(kept(model, stats::model.offset(model$frame)), 0, model)

# The rows with events, in the order of R's Schoenfeld residuals.
event_order <- function(fit, model) {
  y <- unclass(fit$y)
  sorted <- order(stratum_codes(model), y[, ncol(y) - 1])
  sorted[y[sorted, ncol(y)] == 1]
}

# The hazard is read just before the last event time that the row has reached.
lagged_martingale <- function(baseline, model) {
  fit <- baseline$fit
  y <- unclass(fit$y)
  items <- list(key = stratum_codes(model), time = y[, ncol(y) - 1])
  hazard <- verified_baseline(baseline, model, items, list(before = TRUE, centre = "zero"))
  beta <- replace(fit$coefficients, is.na(fit$coefficients), 0)
  unname(y[, ncol(y)] - exp(drop(design_matrix(model) %*% beta) + offsets_of(model)) * hazard)
}

# Robust standard errors from the model-based variance of `fit` and the score residuals of `scored`.
verified_sandwich <- function(fit, scored, model) {
  scores <- verified_residuals(scored, model, "score", list()) * or_constant(fit$weights, 1, model)
  clusters <- clusters_of(model)
  if (!is.null(clusters)) scores <- rowsum(scores, clusters)
  sqrt(colSums((scores %*% if (is.null(fit$naive.var)) fit$var else fit$naive.var)^2))
}

verified_ph_test <- function(fit, model, how) {
  fit <- unpadded(fit)
  if (!isTRUE(how$approximate)) {
    return(unname(survival::cox.zph(fit, terms = FALSE, global = FALSE)$table[, "chisq"]))
  }
  if (!is.null(fit$naive.var)) fit$var <- fit$naive.var
  times <- if (isTRUE(how$ranks)) list(x = seq_len(fit$nevent)) else survival::cox.zph(fit)
  unname(splus_table(fit, times, FALSE)[, "chisq"])
}

verified_concordance <- function(fit, model, how) {
  is_cox <- inherits(fit, "coxph")
  y <- unclass(fit$y)
  arguments <- Filter(Negate(is.null), list(
    y = if (isTRUE(how$no.entry)) survival::Surv(y[, ncol(y) - 1], y[, ncol(y)]) else fit$y,
    x = risk_scores(fit, how$scores), strata = if (is_cox) strata_of(model),
    weights = if (!isTRUE(how$no.weights)) fit$weights
  ))
  by_name <- lapply(stats::setNames(nm = names(arguments)), as.name)
  # std.err = FALSE would save time, but corrupts memory on (start, stop] rows in survival 3.8-12.
  counting <- as.call(c(quote(survival::concordancefit), by_name, reverse = is_cox))
  unname(eval(counting, arguments)$concordance)
}

# The peer's risk scores in R's row order, if they differ from R's by rounding alone; otherwise R's.
risk_scores <- function(fit, peer) {
  own <- fit$linear.predictors
  if (length(peer$score) != length(own)) {
    return(own)
  }
  y <- unclass(fit$y)
  theirs <- own
  theirs[order(y[, ncol(y) - 1], y[, ncol(y)], own)] <-
    peer$score[order(peer$time, peer$status, peer$score)]
  if (isTRUE(stats::sd(log(theirs) - own) < 1e-6 * stats::sd(own))) theirs else own
}
