# The concordance of a score, or of a fit on its own or new rows.

describe_concordance <- function(found) {
  list(
    concordance = unname(found$concordance), var = as.numeric(found$var),
    counts = pair_counts(found)
  )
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
    own <- completed(fit)$concordance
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

concordance_of_fit <- function(fit) {
  if (inherits(fit, "coxph")) {
    return(unname(completed(fit)$concordance[c("concordance", "std")]))
  }
  if (!identical(attr(fit$y, "type"), "right")) {
    return(c(NA_real_, NA_real_))
  }
  found <- survival::concordance(fit)
  c(found$concordance, sqrt(found$var))
}
