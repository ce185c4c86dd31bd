# Predictions of any fit, for its own rows or new ones.

predictions_of <- function(fit, model, newdata, type, se_fit, options) {
  predict <- if (inherits(fit, "survreg")) predict_survreg else predict_coxph
  found <- predict(unpadded(fit), model, newdata, type, se_fit, options)
  lapply(found[c("fit", if (se_fit) "se.fit")], without_row_names)
}

fitted_values <- function(fit, model) {
  has_se <- length(fit$coefficients) > 0 && !inherits(fit, "coxphms")
  found <- predictions_of(fit, model, NULL, "lp", has_se, list())
  if (!has_se) found$se.fit <- rep(NA_real_, NROW(found$fit))
  found
}

# A column for each term: its part of the linear predictor, with `x` already centred.
term_contributions <- function(fit, x, term) {
  beta <- estimable_coefficients(fit)
  variance <- coefficient_variance(fit)
  terms <- setdiff(term, "(Intercept)")
  by_term <- function(value) {
    values <- vapply(terms, function(name) value(term == name), numeric(nrow(x)))
    matrix(values, nrow(x), dimnames = list(NULL, terms))
  }
  list(
    fit = by_term(function(j) c(x[, j, drop = FALSE] %*% beta[j])),
    se.fit = by_term(function(j) {
      sqrt(combination_variances(x[, j, drop = FALSE], variance[j, j, drop = FALSE]))
    })
  )
}
