# Tests and comparisons of models.

ph_test <- function(fit, options, method) {
  fit <- unpadded(fit)
  if (!options$transform %in% c("km", "rank", "identity", "log")) {
    options$transform <- evaluate_in(parse_one(options$transform, "transform"), NULL)
  }
  test <- do.call(survival::cox.zph, c(list(quote(fit)), options))
  list(
    table = if (method == "splus") splus_table(fit, test, options$global) else test$table,
    time = test$time, x = test$x, y = without_row_names(test$y), var = as.numeric(test$var),
    strata = if (!is.null(test$strata)) as.character(test$strata)
  )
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

log_rank_test <- function(model, options) {
  test <- run_model(model, "survdiff", options)
  total <- function(x) if (is.matrix(x)) rowSums(x) else x
  c(describe_rows(model), list(
    groups = group_labels(if (is.null(names(test$n))) "all" else names(test$n), model),
    n = as.numeric(test$n), observed = total(test$obs), expected = total(test$exp),
    var = as.numeric(test$var), chisq = test$chisq,
    df = max(1, sum(total(test$exp) > 0) - 1), text = printout(test)
  ))
}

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
  chosen <- eval(as.call(c(quote(step), arguments)), where)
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

describe_concordance <- function(found) {
  counts <- if (is.matrix(found$count)) colSums(found$count) else found$count
  list(concordance = unname(found$concordance), var = as.numeric(found$var), counts = counts)
}

concordance_of_model <- function(model, options) {
  specials <- unlist(attr(attr(model$frame, "terms"), "specials"))
  if (length(attr(attr(model$frame, "terms"), "term.labels")) - length(specials) != 1) {
    data_error("The formula needs one score on its right, as in Surv(time, status) ~ risk.")
  }
  c(describe_concordance(run_model(model, "concordance", options)), describe_rows(model))
}

# `scored` is the new data as a model of its own, so its outcome has passed the same checks.
concordance_on <- function(fit, model, options, scored = NULL) {
  if (inherits(fit, "coxphms") || !is.null(attr(fit$terms, "specials")$tt)) {
    if (length(options) || !is.null(scored)) {
      option_error("A multi-state or tt() model has only the concordance of its own fit.")
    }
    own <- fit$concordance
    return(list(concordance = own[["concordance"]], var = own[["std"]]^2, counts = own[1:5]))
  }
  if (is.null(scored)) {
    return(describe_concordance(do.call(survival::concordance, c(list(quote(fit)), options))))
  }
  is_cox <- inherits(fit, "coxph")
  ready <- with_new_data(unpadded(fit), model, scored$raw)
  options_of_score <- c(list(type = "lp", se.fit = FALSE), usable_centring(fit))
  score <- predict_on(ready$fit, model, ready$data, options_of_score)
  strata <- stratum_labels(ready$fit, ready$data)
  scored$keep <- scored$keep & !is.na(score) & !is.na(strata)
  scored$events <- count_events(kept(scored, scored$frame[[1]]))
  if (!any(scored$keep)) data_error("No row of the new data is complete.")
  arguments <- Filter(Negate(is.null), list(
    y = kept(scored, scored$frame[[1]]), x = kept(scored, score),
    strata = if (length(strata_terms(fit))) factor(kept(scored, strata)),
    weights = kept(scored, scored$frame[["(weights)"]]),
    cluster = kept(scored, scored$frame[["(cluster)"]])
  ))
  by_name <- lapply(stats::setNames(nm = names(arguments)), as.name)
  found <- eval(as.call(c(quote(concordancefit), by_name, reverse = is_cox, options)), arguments)
  c(describe_concordance(found), describe_rows(scored))
}

outcome_formula <- function(fit) formula_text(call("~", fit$terms[[2]], 1))

transition_coefficients <- function(fit) {
  if (!inherits(fit, "coxphms")) option_error("Only a multi-state model has transitions.")
  stats::coef(fit, matrix = TRUE)
}

frailties_of <- function(fit, model) {
  if (is.null(fit$frail)) {
    option_error("This fit has no sparse frailty term. With few groups, they are among fit.coef.")
  }
  term <- Find(is_frailty, right_variables(model))
  groups <- factor(evaluate_in(term[[2]], model$data))
  list(values = fit$frail, groups = levels(droplevels(kept(model, groups))))
}
