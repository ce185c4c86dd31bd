# The concordance of a score, or of a fit on its own or new rows.

describe_concordance <- function(found, rows = NULL) {
  counts <- pair_counts(found)
  rows$notes <- as.character(c(rows$notes, if (sum(counts[1:3]) == 0) {
    paste(
      "The concordance is not defined, since no pair of rows can be compared: that takes an event",
      "while another row of the same stratum is still at risk, within ymin and ymax."
    )
  }))
  values <- list(concordance = unname(found$concordance), var = as.numeric(found$var))
  c(values, list(counts = counts), found[intersect(c("by_unit", "ranks"), names(found))], rows)
}

concordance_options <- function(options, y) {
  is_counting <- identical(attr(y, "type"), "counting")
  refuse_if_unmended("weighted_concordance", is_counting && c(options$timewt, "n")[1] != "n")
  if (is.Surv(y) && !attr(y, "type") %in% c("right", "counting")) {
    option_error("A concordance needs right-censored or (start, stop] times to one kind of event.")
  }
  if (is_counting && isTRUE(options$timewt %in% c("S/G", "n/G2"))) {
    option_error("survival has no timewt=\"", options$timewt, "\" for (start, stop] data.")
  }
  # With over ten strata, survival would shift their times apart, and then apply ymax to those.
  # It would stop with an error at most other time weights.
  if (!is.null(options$ymax) || !is.null(options$timewt)) options$keepstrata <- TRUE
  for (name in if (is.Surv(y)) intersect(c("ymin", "ymax"), names(options))) {
    options[[name]] <- tied_to(options[[name]], with_ties_mended(y)[, ncol(y) - 1])
  }
  options
}

score_names <- function(model) {
  terms <- attr(model$frame, "terms")
  scores <- names(model$frame)[seq_len(length(attr(terms, "variables")) - 1)]
  scores <- scores[-c(1, unlist(attr(terms, "specials")))]
  if (!length(scores) || has_offset(model) || any(attr(terms, "order") > 1)) {
    data_error("The formula needs one score or more on its right, as in Surv(time, status) ~ risk.")
  }
  scores
}

concordance_of_model <- function(model, options, name) {
  score <- model$frame[[name]]
  if (is.character(score)) score <- factor(score)
  if (NCOL(score) > 1 || nlevels(score) > 2 && !is.ordered(score)) {
    data_error("The score must be numbers, with an order. To score a factor, fit a model first.")
  }
  # concordance() has its own rules for an outcome without censoring, and for a cluster() term.
  is_plain <- is.Surv(model$y) && !has_special(model, "cluster")
  found <- if (!is_plain && is.null(options$influence) && is.null(options$ranks)) {
    run_model(model, "concordance", concordance_options(options, model$y))
  } else {
    if (!is.Surv(model$y) && !is.factor(model$y)) model$y <- as.numeric(model$y)
    concordance_of_rows(NULL, model, as.numeric(kept(model, score)), strata_of(model), options)
  }
  describe_concordance(found, describe_rows(model))
}

# `scored` is the new data as a model of its own, so its outcome has passed the same checks.
concordance_on <- function(fit, model, options, scored = NULL) {
  if (inherits(fit, "coxphms") || !is.null(attr(fit$terms, "specials")$tt)) {
    if (length(options) || !is.null(scored)) {
      option_error("A multi-state or tt() model has only the concordance of its own fit.")
    }
    own <- completed(fit)$concordance
    return(describe_concordance(list(concordance = own[6], var = own[7]^2, count = own[1:5])))
  }
  if (is.null(scored)) {
    if (is.null(model$frame)) { # a saved fit has enough for a concordance without strata
      if (!is.null(options$influence) || !is.null(options$ranks)) require_data()
      options <- concordance_options(options, fit$y)
      return(describe_concordance(do.call(survival::concordance, c(list(quote(fit)), options))))
    }
    found <- concordance_of_rows(fit, model, fit$linear.predictors, strata_of(model), options)
    return(describe_concordance(found))
  }
  rows <- new_rows(fit, model, scored$raw)
  # A matrix product can round two equal rows differently, and so break their tie.
  beta <- rep(estimable_coefficients(fit), each = nrow(rows$x))
  score <- rowSums(rows$x * beta) + rows$offset + rows$frailty
  scored$keep <- scored$keep & stats::complete.cases(score, rows$stratum)
  if (!any(scored$keep)) data_error("No row of the new data is complete.")
  scored$y <- kept(scored, scored$frame[[1]])
  scored$events <- count_events(scored$y)
  strata <- kept(scored, rows$stratum)
  found <- concordance_of_rows(fit, scored, kept(scored, score), strata, options)
  describe_concordance(found, describe_rows(scored))
}

concordance_of_rows <- function(fit, model, score, strata, options) {
  clusters <- clusters_of(model)
  arguments <- Filter(Negate(is.null), list(
    y = model$y, x = score, strata = if (!is.null(strata)) droplevels(strata),
    weights = kept(model, model$frame[["(weights)"]]),
    cluster = if (!is.null(clusters)) match(clusters, unique(clusters))
  ))
  options <- concordance_options(options, model$y)
  if (!is.null(fit)) options$reverse <- inherits(fit, "coxph")
  found <- run_concordance(arguments, options[names(options) != "ranks"])
  if (!is.null(options$ranks)) found$ranks <- ranks_by_stratum(arguments, options)
  if (!is.null(options$influence)) {
    found$by_unit <- list(
      dfbeta = as.numeric(found$dfbeta), pairs = found$influence, clusters = unique(clusters),
      outcome = as.numeric(c(unclass(model$y), weights_of(model), arguments$cluster))
    )
  }
  found
}

run_concordance <- function(arguments, options) {
  by_name <- lapply(stats::setNames(nm = names(arguments)), as.name)
  eval(as.call(c(quote(quick_concordancefit), by_name, options)), arguments)
}

# With strata, survival fails to join the tables, or shifts their times.
ranks_by_stratum <- function(arguments, options) {
  strata <- arguments$strata
  arguments$strata <- arguments$cluster <- NULL
  if (is.Surv(arguments$y)) arguments$y <- with_ties_mended(arguments$y)
  groups <- split(seq_along(arguments$x), if (is.null(strata)) "" else strata)
  columns <- c("time", "rank", "timewt", "casewt")
  reverse <- isTRUE(options$reverse)
  options$reverse <- NULL # survival cannot reverse a table of one row
  do.call(rbind, unname(Map(function(rows, label) {
    found <- if (length(rows) > 1) run_concordance(lapply(arguments, `[`, rows), options)$ranks
    ranks <- stats::setNames(as.data.frame(matrix(as.numeric(unlist(found)), ncol = 4)), columns)
    if (reverse) ranks$rank <- -ranks$rank
    if (is.null(strata)) ranks else cbind(stratum = rep(without_padding(label), nrow(ranks)), ranks)
  }, groups, names(groups))))
}

outcome_formula <- function(fit) {
  if (".next_status" %in% all.vars(fit$terms)) {
    option_error("This needs (start, stop] rows in place of Surv2(). fromtimeline() makes them.")
  }
  formula_text(call("~", fit$terms[[2]], 1))
}

concordance_of_fit <- function(fit, model) {
  # coxph() takes each row for a subject unless the fit is robust.
  ignores_id <- is.null(fit$naive.var) && anyDuplicated(kept(model, model$frame[["(id)"]]))
  if (inherits(fit, "coxph") && !ignores_id) {
    return(unname(completed(fit)$concordance[c("concordance", "std")]))
  }
  if (inherits(fit, "survreg") && !identical(attr(fit$y, "type"), "right")) {
    return(c(NA_real_, NA_real_))
  }
  found <- concordance_on(fit, model, list())
  c(found$concordance, sqrt(found$var))
}
