# Regressions of the outcome on functions `x` of the predicted risk. `rows` are as in censoring.R.
#
# Both give the `estimate` and `influence` of an intercept and of x's coefficients, which together
# predict the complementary log-log of the risk at the horizon. Both give NULL if the fit fails.

# Cox's model with Efron's ties, on follow-up to the horizon. It also gives its own `variance`.
cox_recalibration <- function(x, rows) {
  place <- time_places(rows)
  fit <- unless_warned(survival::coxph.fit(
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
  used <- !rows$is_lost
  fit <- unless_warned(stats::glm.fit(
    x[used, , drop = FALSE], rows$is_case[used], rows$known[used] / mean(rows$known[used]),
    start = c(cloglog(observed_risk(rows)$estimate), numeric(ncol(x) - 1)),
    family = stats::quasibinomial("cloglog"), control = list(epsilon = 1e-11, maxit = 50)
  ))
  if (is.null(fit) || anyNA(fit$coefficients)) {
    return(NULL)
  }
  cumhaz <- exp(pmin(pmax(c(x %*% fit$coefficients), -100), 100))
  of_case <- cumhaz / expm1(cumhaz)
  score <- ifelse(rows$is_case, of_case, -cumhaz)
  curvature <- ifelse(rows$is_case, of_case * (of_case + cumhaz - 1), cumhaz)
  information <- crossprod(x, x * (rows$known * curvature))
  # Where the risks separate cases from controls, the estimates run off and the likelihood is flat.
  if (rcond(information) < 1e-10 || information[1] < 1e-6 * mean(rows$weight)) {
    return(NULL)
  }
  list(estimate = unname(fit$coefficients), influence = function() {
    apply((x * (rows$known * score)) %*% solve(information), 2, with_censoring_influence, rows)
  })
}

unless_warned <- function(fit) tryCatch(fit, warning = function(condition) NULL)

cloglog <- function(risk) log(-log1p(-risk))
