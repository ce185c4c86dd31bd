# A fit as the hazards that its risks are made of, and how each of its rows moves them.
#
# Hazards are an environment, whose costly parts are computed when first read:
#   own, end, tied   the fit's rows; its last time; a function that ties asked times with its own
#   causes, target   a hazard for each kind of event, and the position of the one asked about
#   variance, dfbeta the coefficients' variance, and their derivative by each row's case weight
#   is_robust        whether errors come from the rows' influence, as the coefficients' then do
#
# A cause has the `columns` of x that it uses, the `index` and values (`beta`) of their
# coefficients, a function that gives the `stratum` of rows, and one that gives a stratum's
# `baseline`. That has the steps of baseline_steps(), the `rows` that it was made from, and the
# linear predictor (`shift`) and covariates (`centre`) at which it stands.

hazards_of <- function(fit, model, etype, with_errors) {
  refuse_tt(fit, "survival curves")
  outcome <- fit$terms[[2]]
  if (is_call_to(outcome, "Surv") && is_call_to(outcome[[2]], "rep")) { # as clogit() writes it
    option_error(
      "A conditional logistic model has no survival curves. Use predict() for odds ratios."
    )
  }
  if (with_errors && !is.null(fit$frail)) {
    option_error(
      "survival does not give the covariance of a sparse frailty with the rest of the fit, so ",
      "its predicted risks have no standard errors. Use cluster= in place of frailty()."
    )
  }
  if (is.null(model$with_causes) && !is.null(c(etype, fit$states))) chosen_event(model, etype)
  if (!is.null(model$frame)) model$keep <- rows_used(fit, model)
  hazards <- list2env(list(
    is_robust = has_robust_errors(fit, model), variance = coefficient_variance(fit), target = 1,
    with_errors = with_errors, end = Inf, tied = identity
  ))
  delayedAssign("own", rows_by_transition(fit, model), assign.env = hazards)
  delayedAssign("units", unit_numbers(model), assign.env = hazards)
  delayedAssign("unit_dfbeta", unit_influence(hazards, hazards$dfbeta)$values, assign.env = hazards)
  if (inherits(fit, "survreg")) {
    delayedAssign(
      "dfbeta", survreg_residuals(with_design(unpadded(fit), model), "dfbeta", list()),
      assign.env = hazards
    )
    return(hazards)
  }
  y <- unclass(hazards$own$y)
  hazards$end <- max(y[, ncol(y) - 1])
  hazards$tied <- function(times) tied_with_fit(times, fit, y)
  # A Fine-Gray model brings its own.
  with_causes <- if (is.null(model$with_causes)) with_cox_causes else model$with_causes
  with_causes(hazards, fit, model, etype)
}

# A Cox model without coefficients has no variance to show whether it is robust.
has_robust_errors <- function(fit, model) {
  if (length(fit$coefficients) || is.null(model$frame)) {
    return(!is.null(fit$naive.var))
  }
  has_clusters <- has_special(model, "cluster") || "(cluster)" %in% names(model$frame)
  has_recurrences <- anyDuplicated(clusters_of(model)[model$y[, ncol(model$y)] > 0]) > 0
  asked <- if (is.logical(fit$call$robust)) fit$call$robust
  c(asked, has_clusters || has_recurrences || has_fractional_weights(model))[1]
}

# The fit's own rows, or new ones. Each transition of a multi-state fit may have its own strata(),
# so `strata` has a factor for each such term.
rows_by_transition <- function(fit, model, newdata = NULL) {
  rows <- if (is.null(newdata)) own_rows(fit, model) else finite_rows(new_rows(fit, model, newdata))
  terms <- rownames(fit$smap)[-1]
  if (length(terms) && is.null(newdata)) {
    rows$strata <- kept(model, model$frame[terms])
  } else if (length(terms)) {
    used <- rows_used(fit, model)
    alike <- match(rows$stratum, strata_in(model$frame)[used], incomparables = NA)
    rows$strata <- model$frame[which(used)[alike], terms, drop = FALSE]
  }
  rows
}

with_cox_causes <- function(hazards, fit, model, etype) {
  own <- hazards$own
  y <- unclass(own$y)
  beta <- estimable_coefficients(fit)
  if (inherits(fit, "coxphms")) {
    events <- competing_events(fit, etype)
    hazards$target <- match(etype, events)
    hazards$causes <- lapply(seq_along(events), function(k) {
      y[, ncol(y)] <- y[, ncol(y)] == match(events[k], attr(own$y, "states"))
      used <- fit$cmap[, k] > 0
      terms <- rownames(fit$smap)[-1][fit$smap[-1, k] > 0]
      cause <- list(
        columns = match(rownames(fit$cmap)[used], colnames(own$x)), index = fit$cmap[used, k],
        stratum = function(rows) stratum_numbers(rows, rows$strata[terms])
      )
      # As in the fit's curves, the steps are Breslow's.
      cox_cause(cause, beta, own, y, FALSE, hazards$with_errors)
    })
  } else {
    cause <- list(columns = seq_along(beta), index = seq_along(beta), stratum = stratum_numbers)
    is_efron <- fit$method == "efron"
    hazards$causes <- list(cox_cause(cause, beta, own, y, is_efron, hazards$with_errors))
  }
  delayedAssign("dfbeta", cox_dfbeta(fit, hazards), assign.env = hazards)
  hazards
}

stratum_numbers <- function(rows, factors = if (!is.null(rows$stratum)) list(rows$stratum)) {
  if (!length(factors)) rep(1L, nrow(rows$x)) else as.integer(Reduce(`:`, factors))
}

# The event that each transition leads to.
competing_events <- function(fit, etype) {
  refuse_if_unmended("multi_state_curves")
  ends <- matrix(as.integer(unlist(strsplit(colnames(fit$cmap), ":"))), 2)
  if (sum(rowSums(fit$transitions) > 0) > 1 || any(ends[2, ] %in% ends[1, ])) {
    option_error(
      "Risks need competing events: everyone starts in one state, and is followed until leaving ",
      "it. For this model, pb.survfit(fit, newdata=...) gives the probability of each state."
    )
  }
  if (anyDuplicated(fit$smap[1, ])) {
    option_error(
      "Risks need a baseline hazard for each event. Leave out `shared`, or use ",
      "pb.survfit(fit, newdata=...)."
    )
  }
  events <- fit$states[ends[2, ]]
  if (!etype %in% events) data_error("No row that was fitted has the event ", listing(etype), ".")
  events
}

cause_predictor <- function(cause, rows) {
  x <- rows$x
  if (!identical(cause$columns, seq_len(ncol(x)))) x <- x[, cause$columns, drop = FALSE]
  c(x %*% cause$beta) + rows$offset + rows$frailty
}

# A row that lacks a covariate of one cause still counts for the others, as it does in the fit.
cox_cause <- function(cause, beta, own, y, is_efron, with_errors) {
  cause$beta <- beta[cause$index]
  cause$y <- y
  predictor <- cause_predictor(cause, own)
  stratum <- replace(cause$stratum(own), is.na(predictor), NA)
  members <- positions_by_code(stratum)
  cause$baseline <- function(code) {
    i <- if (code <= length(members)) members[[code]]
    if (!length(i)) {
      return(list(end = -Inf, shift = 0, centre = cause$beta))
    }
    at <- list(rows = i, shift = sum(predictor[i]) / length(i))
    x <- if (with_errors) own$x[i, cause$columns, drop = FALSE]
    if (with_errors) x <- centred(x, at$centre <- colMeans(x))
    risk <- exp(predictor[i] - at$shift)
    c(at, baseline_steps(y[i, , drop = FALSE], own$weights[i], risk, is_efron, x))
  }
  cause
}

positions_by_code <- function(codes) {
  count <- max(codes, 0, na.rm = TRUE)
  if (count == 1) {
    return(list(which(codes == 1)))
  }
  split(seq_along(codes), as_factor(codes, as.character(seq_len(count)), FALSE))
}

# From survival's score residuals, with each cause restated as a fit of its own.
cox_dfbeta <- function(fit, hazards) {
  refuse_exact(fit, "score residuals")
  own <- hazards$own
  scores <- matrix(0, nrow(own$x), length(fit$coefficients))
  for (cause in Filter(function(cause) length(cause$index), hazards$causes)) {
    predictor <- cause_predictor(cause, own)
    stratum <- cause$stratum(own)
    i <- which(!is.na(predictor + stratum))
    x <- own$x[i, cause$columns, drop = FALSE]
    y <- cause$y[i, , drop = FALSE]
    alone <- structure(class = "coxph", list(
      x = centred(x, colMeans(x)), strata = stratum[i], weights = own$weights[i],
      y = structure(y, type = if (ncol(y) == 3) "counting" else "right", class = "Surv"),
      linear.predictors = predictor[i] - mean(predictor[i]), residuals = numeric(length(i)),
      coefficients = cause$beta, method = fit$method,
      terms = stats::terms(y ~ x + strata(stratum), specials = "strata")
    ))
    found <- as.matrix(exact_residuals(alone, "score"))
    for (j in seq_along(cause$index)) {
      scores[i, cause$index[j]] <- scores[i, cause$index[j]] + found[, j]
    }
  }
  if (ncol(scores)) scores %*% model_variance(fit) else scores
}

# The number of each row's independent unit: its cluster, its subject or itself.
unit_numbers <- function(model) {
  clusters <- clusters_of(model)
  if (anyDuplicated(clusters)) match(clusters, unique(clusters))
}

# Turns the derivatives by some rows' weights into `values` for their `units`, whose squares add up
# to a variance. A weight is a sampling weight in a robust fit, and otherwise a count of subjects,
# who are independent unless their row is part of a cluster.
unit_influence <- function(hazards, values, rows = seq_len(nrow(values))) {
  weights <- hazards$own$weights[rows]
  units <- hazards$units[rows]
  if (!hazards$is_robust && is.null(units)) weights <- sqrt(weights)
  if (any(weights != 1)) values <- values * weights
  if (is.null(units)) {
    return(list(values = values, units = rows))
  }
  list(values = rowsum(values, units), units = sort(unique(units)))
}

# The influences on a baseline add up to zero, so within one cluster they would show no error.
check_clusters_of_baselines <- function(hazards, group) {
  for (baseline in if (!is.null(hazards$units)) group$baselines) {
    if (length(baseline$time) && length(unique(hazards$units[baseline$rows])) == 1) {
      option_error(
        "A stratum's rows are all in one cluster, so its risks have no robust standard errors. ",
        "strata() already gives each such group its own baseline: fit again without `cluster`."
      )
    }
  }
}

# Calls `use(group)` for the complete rows of each stratum. A group has their positions `at`, the
# `end` of follow-up and, for each cause, the `baselines`, a column of `log_risk` and centred `x`.
for_each_stratum <- function(hazards, rows, use) {
  causes <- hazards$causes
  predictors <- do.call(cbind, lapply(causes, cause_predictor, rows))
  codes <- lapply(causes, function(cause) cause$stratum(rows))
  groups <- positions_by_code(replace(stratum_numbers(rows), is.na(rowSums(predictors)), NA))
  for (at in groups[lengths(groups) > 0]) {
    group <- list(
      at = at, log_risk = predictors[at, , drop = FALSE], end = Inf, baselines = list(), x = list()
    )
    for (k in seq_along(causes)) {
      baseline <- group$baselines[[k]] <- causes[[k]]$baseline(codes[[k]][at[1]])
      group$log_risk[, k] <- group$log_risk[, k] - baseline$shift
      group$end <- min(group$end, baseline$end)
      if (hazards$with_errors) {
        group$x[[k]] <- centred(rows$x[at, causes[[k]]$columns, drop = FALSE], baseline$centre)
      }
    }
    use(group)
  }
}

# Positions 1 to `count`, in pieces small enough for a matrix of that `width`.
in_pieces <- function(count, width, cells = 2e5) {
  size <- max(1, cells %/% max(1, width))
  lapply(seq_len(ceiling(count / size)), function(k) ((k - 1) * size + 1):min(k * size, count))
}
