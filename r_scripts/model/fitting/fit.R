# Fitting Cox and parametric models, and describing a fit for Python.

# The options as they stand in the call. `tt` is R code, as a formula is.
call_options <- function(options) {
  if (!is.null(options$parms)) options$parms <- c(df = options$parms)
  if (!is.null(options$nocenter)) options$nocenter <- as.numeric(options$nocenter)
  if (is.list(options$dist)) options$dist <- distribution_call(options$dist)
  if (!is.null(options$tt)) {
    functions <- lapply(options$tt, parse_function, what = "tt function")
    options$tt <- if (length(functions) > 1) as.call(c(quote(list), functions)) else functions[[1]]
  }
  options
}

# The whole R object. Its attribute "notes" says where it departs from survival's.
# `lean` is the value of lean_estimates(), if that is at hand.
fit_model <- function(model, name, options, lean = NULL) {
  options <- call_options(options)
  if (!is.null(lean)) {
    return(whole_from_lean(model, name, options, lean))
  }
  is_clustered <- has_special(model, "cluster") || !is.null(model$columns$cluster)
  if (is_clustered && !isFALSE(options$robust) && length(unique(clusters_of(model))) == 1) {
    data_error("All the rows are in one cluster, so there is no robust variance. Leave it out.")
  }
  made <- if (name == "coxph") fit_coxph(model, options) else fit_survreg(model, options)
  check_degenerate(made$fit, options)
  structure(made$fit, notes = made$route$notes)
}

check_degenerate <- function(fit, options = NULL) {
  numbers <- c(fit$loglik, fit$var, fit$scale, fit$coefficients[!is.na(fit$coefficients)])
  if (!is.null(fit$fail) || !all(is.finite(numbers))) {
    fit_error(
      "The fit is degenerate: its likelihood or variance is not a finite number. ", fit$fail,
      if (identical(options$ties, "exact")) "Use ties=\"efron\"." else "Use fewer terms."
    )
  }
}

# survreg() is silent when an estimate runs off to infinity, or its scale to zero.
# `spans` are the ranges of the columns of `x`, or more.
check_survreg <- function(fit, x, y, spans = column_spans(x)) {
  coefficients <- fit$coefficients
  variances <- diag(model_variance(fit))
  of_scale <- variances[-seq_along(coefficients)]
  if (any(variances < 0) || any(of_scale == 0) || all(is.na(coefficients)) ||
        any(fit$scale < 1e-10 * max(abs(fit$linear.predictors)))) {
    fit_error(
      "The fit is degenerate: the events are too few or too alike to estimate the scale. ",
      "Use fewer terms, or fix the scale."
    )
  }
  if (inherits(fit, "survreg.penal")) {
    return()
  }
  errors <- sqrt(variances[seq_along(coefficients)])
  vague <- is.na(coefficients) | errors * spans > 10 * min(fit$scale)
  if (any(vague)) warn_if_unbounded(x, y, vague)
}

column_spans <- function(x) vapply(seq_len(ncol(x)), function(j) diff(range(x[, j])), 0)

# A column that varies only among the censored rows has no finite estimate.
warn_if_unbounded <- function(x, y, vague) {
  status <- unclass(y)[, ncol(y)]
  observed <- x[status %in% c(1, 3), , drop = FALSE]
  if (qr(observed)$rank < qr(x)$rank) {
    warning(
      "The coefficient of ", toString(colnames(x)[vague]), " may be infinite: ",
      "it is nonzero only on censored rows."
    )
  }
}

describe_fit <- function(fit, model) {
  model$notes <- c(model$notes, attr(fit, "notes"))
  c(describe_estimates(fit), describe_rows(model, rows_used(fit, model)))
}

rows_used <- function(fit, model) {
  if (length(model$transitions)) rows_in(fit, model) else model$keep
}

# The rows that R's own result says it used.
rows_in <- function(result, model) {
  keep <- rep_len(model$chosen, length(model$keep))
  replace(keep, which(keep)[result$na.action], FALSE)
}

describe_estimates <- function(fit) {
  coefficients <- fit$coefficients
  terms <- as.character(names(coefficients))
  extra <- if (length(coefficients)) NROW(fit$var) - length(coefficients) else 0
  scale_terms <- if (extra == 1) "Log(scale)" else sprintf("Log(scale): %s", names(fit$scale))
  list(
    terms = c(terms, scale_terms[seq_len(extra)]),
    estimates = as.numeric(c(coefficients, log(as.numeric(fit$scale))[seq_len(extra)])),
    var = as.numeric(if (length(coefficients)) fit$var), loglik = rep_len(fit$loglik, 2),
    df = if (is.null(fit$df)) sum(!is.na(coefficients)) else sum(fit$df),
    df_null = if (is.null(fit$idf)) 0 else fit$idf, scale = fit$scale, scale_terms = extra,
    iterations = c(fit$iter, 0)[[1]], robust = !is.null(fit$naive.var), ties = fit$method,
    states = fit$states, dist = if (is.list(fit$dist)) fit$dist$name else fit$dist
  )
}

printout <- function(object, ...) {
  paste(utils::capture.output(print(object, ...)), collapse = "\n")
}

summary_text <- function(fit) printout(summary(fit))

transition_coefficients <- function(fit) {
  if (!inherits(fit, "coxphms")) option_error("Only a multi-state model has transitions.")
  stats::coef(fit, matrix = TRUE)
}

frailties_of <- function(fit, model) {
  position <- Position(is_frailty, frame_variables(model))
  if (is.na(position)) option_error("This fit has no frailty term.")
  groups <- factor(evaluate_in(frame_variables(model)[[position]][[2]], model$data))
  is_used <- tabulate(kept(model, groups), nlevels(groups)) > 0
  values <- fit$frail
  if (is.null(values)) {
    values <- fit$coefficients[fit$assign[[names(model$frame)[position]]]][is_used]
  }
  list(values = unname(values), groups = levels(groups)[is_used])
}
