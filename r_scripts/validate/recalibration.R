# Regressions of the outcome on functions `x` of the predicted risk. `rows` are as in censoring.R.
#
# Both give the `estimate` and `influence` of an intercept and of x's coefficients, which together
# predict the complementary log-log of the risk at the horizon. Both give NULL if the fit fails.

# Cox's model with Efron's ties, on follow-up to the horizon. It also gives its own `variance`.
cox_recalibration <- function(x, rows) {
  place <- time_places(rows)
  fit <- unless_unconverged(survival::coxph.fit(
    x, cbind(place, rows$is_case), NULL, NULL, NULL, survival::coxph.control(), rows$weight,
    "efron", NULL, resid = FALSE
  ))
  if (is.null(fit) || anyNA(fit$coefficients)) {
    return(NULL)
  }
  steps <- efron_steps(place, exp(c(x %*% fit$coefficients)), rows)
  cumhaz <- sum(steps$hazard)
  influence <- function() {
    means <- apply(x, 2, steps$mean_at_risk, simplify = FALSE)
    martingale <- steps$integral(1 + 0 * steps$hazard)
    scores <- x * martingale - vapply(means, steps$integral, martingale)
    of_slopes <- scores %*% fit$var
    drift <- vapply(means, function(mean) sum(mean * steps$hazard), 0)
    cbind((steps$integral(1 / steps$at_risk) - of_slopes %*% drift) / cumhaz, of_slopes)
  }
  list(
    estimate = unname(c(log(cumhaz), fit$coefficients)), influence = influence, variance = fit$var
  )
}

# Efron's hazard takes a step for each case, as tied cases leave the risk set by equal parts.
# `integral` sums a value for each step against each row's weighted martingale.
efron_steps <- function(place, relative_risk, rows) {
  cases <- which(rows$is_case)
  sizes <- rle(place[cases])$lengths
  tie <- rep(seq_along(sizes), sizes)
  ends <- cumsum(sizes)
  gone <- (sequence(sizes) - 1) / sizes[tie]
  tie_sum <- function(values) diff(c(0, cumsum(values)[ends]))[tie]
  first_at_risk <- findInterval(place[cases] - 1, place) + 1
  exposure <- rows$weight * relative_risk
  risk_set_sum <- function(values) {
    rev(cumsum(rev(values)))[first_at_risk] - gone * tie_sum(values[cases])
  }
  at_risk <- risk_set_sum(exposure)
  hazard <- tie_sum(rows$weight[cases]) / sizes[tie] / at_risk
  steps_taken <- findInterval(place, place[cases]) + 1
  list(
    at_risk = at_risk, hazard = hazard,
    mean_at_risk = function(values) risk_set_sum(exposure * values) / at_risk,
    integral = function(values) {
      total <- -exposure * c(0, cumsum(values * hazard))[steps_taken]
      total[cases] <- total[cases] + exposure[cases] * tie_sum(gone * values * hazard) +
        rows$weight[cases] * tie_sum(values) / sizes[tie]
      total
    }
  )
}

# A binomial model of the outcome at the horizon, which assumes nothing about earlier times.
binomial_recalibration <- function(x, rows) {
  x <- cbind(1, x)
  at <- binomial_likelihood(c(cloglog(observed_risk(rows)$estimate), numeric(ncol(x) - 1)), x, rows)
  # Newton's method is several times faster than glm.fit(). If the risks separate cases from
  # controls, the estimates run off, and it ends without converging.
  for (iteration in 1:30) {
    if (!all(is.finite(at$information)) || rcond(at$information) < 1e-12) break
    step <- c(solve(at$information, crossprod(x, at$score)))
    if (max(abs(step)) < 1e-8) {
      return(list(estimate = at$estimate + step, influence = function() {
        apply((x * at$score) %*% solve(at$information), 2, with_censoring_influence, rows)
      }))
    }
    lowest <- at$loglik * (1 + 1e-10)
    from <- at$estimate
    for (halvings in 0:30) {
      at <- binomial_likelihood(from + step / 2^halvings, x, rows)
      if (isTRUE(at$loglik >= lowest)) break
    }
  }
}

binomial_likelihood <- function(estimate, x, rows) {
  cumhaz <- exp(c(x %*% estimate))
  loglik <- score <- curvature <- -cumhaz
  cases <- which(rows$is_case)
  own <- cumhaz[cases]
  loglik[cases] <- log(-expm1(-own))
  score[cases] <- own / expm1(own)
  curvature[cases] <- score[cases] * (1 - score[cases] - own)
  list(
    estimate = estimate, loglik = sum(rows$known * loglik), score = rows$known * score,
    information = -crossprod(x, x * (rows$known * curvature))
  )
}

cloglog <- function(risk) log(-log1p(-risk))
