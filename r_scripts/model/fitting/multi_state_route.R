# Fitting a multi-state Cox model, around the cases that coxph() gets wrong.

check_multi_state_request <- function(model) {
  is_covariate <- function(term) !is_call_to(term, c("strata", "cluster", "offset"))
  if (!length(Filter(is_covariate, right_variables(model)))) {
    option_error("A multi-state Cox model needs a covariate. Without one, use pb.survfit().")
  }
  labels <- attr(attr(model$frame, "terms"), "term.labels")
  if (!all(special_variables(model, "strata") %in% labels)) {
    option_error("In a multi-state model, write each strata() as a term by itself too.")
  }
  for (name in if (length(model$transitions)) c("(cluster)", "(istate)")) {
    is_unknown <- is.na(model$frame[[name]]) & model$chosen & !is.na(model$frame[[1]])
    refuse_rows(is_unknown, "A row's ", name, " is missing. Fill it in, or leave out these rows.")
  }
}

multi_state_route <- function(route) {
  model <- route$model
  if (length(model$transitions) && any(model$chosen & !model$keep)) {
    route$repairs <- c(route$repairs, quote(with_clusters_kept(fit, data)))
    route <- with_note(
      route, "The robust variance is that of the rows used. Where it drops incomplete rows, ",
      "coxph() pairs the others with the wrong subjects."
    )
  }
  if (has_strata_in_place(model)) {
    return(route)
  }
  if (length(model$transitions)) {
    option_error(
      "survival would take another term for the strata. Write strata() before any offset or ",
      "interaction, and give an interaction its main effects in the first formula."
    )
  }
  route$model <- with_strata_first(model)
  with_note(route, "strata() is written first. Otherwise coxph() takes another term for it.")
}

has_strata_in_place <- function(model) {
  terms <- attr(model$frame, "terms")
  places <- attr(terms, "specials")$strata
  identical(attr(terms, "term.labels")[places - 1], names(model$frame)[places])
}

# coxph() gives the k-th baseline hazard the strata of the k-th transition.
refuse_misplaced_strata <- function(fit) {
  is_fitted <- colSums(fit$cmap) > 0
  baselines <- fit$smap[1, is_fitted]
  strata <- fit$smap[-1, , drop = FALSE]
  if (any(strata[, is_fitted] != strata[, match(baselines, unique(baselines))])) {
    option_error(
      "survival would give these strata to the wrong transitions, since some share a baseline ",
      "hazard or have no covariate. Put strata() in the first formula, for every transition."
    )
  }
}
