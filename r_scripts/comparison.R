# Comparing and selecting models.

analysis_of_deviance <- function(fits, models) {
  first <- fits[[1]]
  if (length(fits) == 1 && inherits(first, "survreg")) {
    # anova.survreg() refits, and a smaller model would take back the rows with missing values.
    first$call$subset <- models[[1]]$keep
    first$call$data <- models[[1]]$data
    fits[[1]] <- first
  }
  for (fit in fits[-1]) check_comparable(fit, first)
  names(fits) <- paste0("fit", seq_along(fits))
  scope <- list2env(fits, parent = environment(first$terms))
  table <- eval(as.call(c(quote(anova), lapply(names(fits), as.name))), scope)
  is_cox <- inherits(first, "coxph")
  loglik <- if (is_cox) table$loglik else table$`-2*LL` / -2
  # R takes absolute values, and so gives a p-value to models that cannot be nested.
  sizes <- vapply(fits, function(fit) describe_estimates(fit)$df, 0)
  unnested <- diff(sizes) == 0 | diff(loglik) * diff(sizes) < -1e-6
  table[1 + which(unnested), ncol(table)] <- NA
  data.frame(
    term = rownames(table), loglik = loglik,
    statistic = abs(if (is_cox) table$Chisq else table$Deviance), df = abs(as.numeric(table$Df)),
    p_value = table[[ncol(table)]]
  )
}

check_comparable <- function(fit, other) {
  outcome <- function(fit) as.vector(c(unclass(fit$y), fit$weights))
  differing <- c(
    "outcomes or weights" = !isTRUE(all.equal(outcome(fit), outcome(other))),
    "ties" = !identical(fit$method, other$method),
    "strata" = inherits(fit, "coxph") && !setequal(strata_terms(fit), strata_terms(other))
  )
  if (any(differing)) {
    data_error(
      "The fits have different ", names(which(differing))[1],
      ", so their likelihoods cannot be compared."
    )
  }
}

strata_terms <- function(fit) {
  all.vars(attr(fit$terms, "variables")[c(1, 1 + attr(fit$terms, "specials")$strata)])
}

# `largest` is the prepared model of the whole scope, whose data has every candidate's columns.
stepwise <- function(fit, largest, lower, upper, direction, k) {
  as_formula <- function(text) eval(parse_one(text, "scope"), baseenv())
  scope <- Filter(Negate(is.null), list(lower = lower, upper = upper))
  arguments <- list(quote(fit), direction = direction, k = k, trace = 0)
  if (length(scope)) arguments$scope <- lapply(scope, as_formula)
  where <- formula_scope(largest$data)
  environment(fit$terms) <- where
  if (!is.null(fit$formula)) environment(fit$formula) <- where
  where$fit <- fit
  chosen <- with_concordance_deferred(as.call(c(quote(step), arguments)), where)
  formula <- stats::formula(chosen)
  # coxph() has moved a cluster() term into its call.
  if (is.null(largest$columns$cluster) && !is.null(chosen$call$cluster)) {
    formula[[3]] <- call("+", formula[[3]], call("cluster", chosen$call$cluster))
  }
  list(
    formula = formula_text(formula), change = trimws(as.character(chosen$anova$Step)),
    aic = chosen$anova$AIC
  )
}

# The subset, as R code, that holds any smaller model to this model's rows.
complete_subset <- function(model, subset) {
  variables <- as.list(attr(attr(model$frame, "terms"), "variables"))[-1]
  has_missing <- vapply(model$frame[seq_along(variables)], anyNA, NA)
  complete <- as.call(c(quote(complete.cases), variables[1], variables[-1][has_missing[-1]]))
  if (any(has_missing[-1])) complete[[2]] <- NULL
  if (!is.null(subset)) complete <- call("&", call("(", parse_one(subset, "subset")), complete)
  formula_text(complete)
}
