# Regressions of the outcome on functions `x` of the predicted risk. `rows` are as in censoring.R.
#
# Both give the `estimate` and `influence` of an intercept and of x's coefficients, which together
# predict the complementary log-log of the risk at the horizon. Both give NULL if the fit fails.

# Cox's model with Efron's ties, on follow-up to the horizon. It also gives its own `variance`.
cox_recalibration <- function(x, rows) {
  y <- cbind(time_places(rows), rows$is_case)
  fit <- unless_unconverged(survival::coxph.fit(
    x, y, NULL, NULL, NULL, survival::coxph.control(), rows$weight, "efron", NULL, resid = FALSE
  ))
  if (is.null(fit) || anyNA(fit$coefficients)) {
    return(NULL)
  }
  risk <- exp(c(x %*% fit$coefficients))
  cumhaz <- sum(baseline_steps(y, rows$weight, risk, TRUE)$hazard)
  influence <- function() {
    steps <- baseline_steps(y, rows$weight, risk, TRUE, x)
    of_hazard <- rows$weight * steps$influence(matrix(1, length(steps$time)))()
    whole <- list(x = x, y = y, weights = rows$weight, residuals = 0 * risk, terms = terms(y ~ x))
    of_slopes <- cbind(exact_residuals(structure(c(fit, whole), class = "coxph"), "dfbeta"))
    unname(cbind((of_hazard - of_slopes %*% colSums(steps$xbar)) / cumhaz, of_slopes))
  }
  list(
    estimate = unname(c(log(cumhaz), fit$coefficients)), influence = influence, variance = fit$var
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
