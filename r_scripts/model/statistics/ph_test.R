# Tests of proportional hazards.

ph_test <- function(fit, model, options, method) {
  refuse_tt(fit, "test of proportional hazards")
  if (method == "splus") refuse_exact(fit, "Schoenfeld residuals")
  if (inherits(fit, "coxphms") && (nrow(fit$smap) > 1 || anyDuplicated(fit$smap[1, ]))) {
    option_error(
      "survival cannot test a multi-state model that has strata or shared baseline hazards. ",
      "Fit each transition by itself, and test those fits."
    )
  }
  is_sampled <- has_sampling_weights(fit)
  if (is_sampled && (method == "splus" || inherits(fit, "coxphms"))) {
    option_error(
      "With sampling weights this test's p-value would change with their scale. Use ",
      "method=\"score\", on a model of one kind of event."
    )
  }
  fit <- without_frailty(with_penalty_matrix(unpadded(with_design(fit, model))), model)
  require_coefficients(fit, "test of proportional hazards")
  # cox.zph() drops the terms that are wholly aliased, but not their degrees of freedom.
  if (!is.null(fit$df) && anyNA(fit$coefficients)) {
    fit$df <- fit$df[vapply(fit$assign, function(j) !all(is.na(fit$coefficients[j])), NA)]
  }
  if (!options$transform %in% c("km", "rank", "identity", "log")) {
    options$transform <- evaluate_in(parse_one(options$transform, "transform"), NULL)
  }
  if (identical(options$transform, "log") && any(fit$y[, NCOL(fit$y) - 1] <= 0)) {
    data_error("A time of zero has no logarithm. Use another transform.")
  }
  # Times in a small unit would make the test's information look singular. A power of two is exact.
  unit <- 1
  is_unpenalised <- all(fit$coxlist2$second == 0)
  if (identical(options$transform, "identity") && is_unpenalised && !is.null(fit$y)) {
    unit <- 2^round(log2(max(fit$y[, ncol(fit$y) - 1])))
    options$transform <- function(time) time / unit
  }
  arguments <- c(list(quote(with_strata_level(fit))), options)
  test <- tryCatch(do.call(quick_zph, arguments), error = singular_test)
  test$x <- test$x * unit
  table <- test$table
  if (method == "splus") table <- splus_table(fit, test, options$global)
  if (is_sampled) table <- robust_table(fit, model, test, options)
  list(
    table = table, time = test$time, x = test$x, y = without_row_names(test$y),
    var = as.numeric(test$var), notes = as.character(if (is_sampled) {
      "The test is robust, as the fit is. R's cox.zph() would take the weights for counts."
    } else if (!is.null(fit$naive.var)) {
      "As in R, this test takes the rows for independent, though the fit's variance is robust."
    })
  )
}

# cox.zph() carries rounding errors from one stratum or transition into the next, where they swamp
# risks that are far smaller. A shift within a stratum changes nothing else.
with_strata_level <- function(fit) {
  strata <- if (inherits(fit, "coxphms")) fit$rmap[, 2] else fit[["strata"]]
  if (!is.null(strata) && diff(range(fit$linear.predictors)) > 10) {
    fit$linear.predictors <- fit$linear.predictors - stats::ave(fit$linear.predictors, strata)
  }
  fit
}

singular_test <- function(condition) {
  if (!is_call_to(conditionCall(condition), "solve.default")) stop(condition)
  fit_error(
    "The test cannot be computed: some term has too few events, or is too near a combination of ",
    "others, to tell whether its effect changes with time. Use fewer terms, or rescale them."
  )
}

# cox.zph() takes the second derivative of a diagonal penalty, as ridge()'s, for a whole matrix.
with_penalty_matrix <- function(fit) {
  size <- length(fit$coefficients)
  if (length(fit$coxlist2$second) == size) fit$coxlist2$second <- c(diag(fit$coxlist2$second, size))
  fit
}

# The frailties stay in the linear predictor, as an offset. cox.zph() means to do that, but fails
# unless the term is sparse and last, and counts its degrees of freedom in the global test.
without_frailty <- function(fit, model) {
  frailty <- which(vapply(names(fit$pterms), function(label) is_frailty(str2lang(label)), NA))
  if (!length(frailty) || !length(fit$coefficients)) {
    return(fit)
  }
  if (is.null(model$frame)) require_data()
  term <- attr(fit$x, "term")
  is_other <- term != names(frailty)
  stays <- if (is.null(fit$frail)) is_other else rep(TRUE, sum(is_other))
  fit$x <- fit$x[, is_other, drop = FALSE]
  fit$assign <- split(seq_len(sum(is_other)), factor(term[is_other], unique(term[is_other])))
  fit$coefficients <- fit$coefficients[stays]
  fit$var <- fit$var[stays, stays, drop = FALSE]
  if (!is.null(fit$coxlist2)) {
    fit$coxlist2$second <- matrix(fit$coxlist2$second, length(stays))[stays, stays]
  }
  fit$df <- fit$df[-frailty]
  fit$pterms <- fit$pterms[-frailty]
  fit
}

# Grambsch and Therneau's approximation, which S-Plus and survival before 3.0 used.
splus_table <- function(fit, test, global) {
  estimable <- !is.na(fit$coefficients)
  residuals <- as.matrix(residuals_of(fit, "schoenfeld", list())$values)[, estimable, drop = FALSE]
  variance <- fit$var[estimable, estimable, drop = FALSE]
  # cox.zph() lists the events by stratum and time too, so its transformed times line up.
  g <- test$x - mean(test$x)
  events <- length(g)
  score <- drop(g %*% residuals)
  chisq <- events * drop(score %*% variance)^2 / (diag(variance) * sum(g^2))
  table <- cbind(chisq, df = 1)
  rownames(table) <- names(fit$coefficients)[estimable]
  if (global) {
    overall <- events * score %*% variance %*% score / sum(g^2)
    table <- rbind(table, GLOBAL = c(overall, length(score)))
  }
  cbind(table, p = stats::pchisq(table[, 1], table[, 2], lower.tail = FALSE))
}
