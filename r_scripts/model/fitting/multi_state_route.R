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
  later <- unlist(lapply(lapply(model$transitions, transition_terms), variables_of))
  if (any(vapply(later, is_call_to, NA, "cluster"))) option_error("Name the clusters in `cluster`.")
  if (length(model$transitions) && has_offset(model)) {
    option_error("survival takes no offset() in a list of formulas. Fit each transition by itself.")
  }
  for (name in if (length(model$transitions)) c("(cluster)", "(istate)")) {
    is_unknown <- is.na(model$frame[[name]]) & model$chosen & !is.na(model$frame[[1]])
    refuse_rows(is_unknown, "A row's ", name, " is missing. Fill it in, or leave out these rows.")
  }
}

multi_state_route <- function(route) {
  # Given a cluster() term, coxph() would drop every formula of a list but the first.
  if (length(route$model$transitions)) route <- with_cluster_argument(route)
  model <- route$model
  is_incomplete <- model$chosen & !model$keep
  if (length(model$transitions) && any(is_incomplete)) route <- with_clusters_repaired(route)
  route <- across_dropped_moves(route)
  if (has_strata_in_place(attr(model$frame, "terms"))) {
    return(route)
  }
  if (length(model$transitions)) {
    option_error(
      "survival would take another term for the strata. Write strata() before any offset or ",
      "interaction, and give an interaction its main effects in the first formula."
    )
  }
  route$model <- with_strata_first(route$model)
  with_note(route, "strata() is written first. Otherwise coxph() takes another term for it.")
}

with_clusters_repaired <- function(route) {
  with_repair(
    route, quote(with_clusters_kept(fit, data)), "The robust variance is that of the rows used. ",
    "Where it drops incomplete rows, coxph() pairs the others with the wrong subjects."
  )
}

# coxph() refuses a subject who changed state in a row that is not used, or else overrides `istate`.
# So such a subject gets a new id after that row, and the true id makes the clusters.
across_dropped_moves <- function(route) {
  model <- route$model
  if (all(model$keep) || is.null(model$columns$istate) || !has_dropped_move(model)) {
    return(route)
  }
  name <- unused_name(".spell", model$data)
  id <- model$columns$id
  is_used <- as.call(c(quote(complete.cases), frame_variables(model), unname(model$columns)))
  if (!is.null(model$subset)) is_used <- bquote(.(is_used) & (.(model$subset)) %in% TRUE)
  spells <- bquote(with(data, ids_between_moves(.(model$formula[[2]]), .(id), .(is_used))))
  step <- call("<-", column_of(name), spells)
  model <- add_step(model, step, ids_between_moves = ids_between_moves)
  is_robust <- !isFALSE(route$options$robust)
  if (is_robust && is.null(model$columns$cluster) && !has_special(model, "cluster")) {
    model$columns$cluster <- id
  }
  model$columns$id <- as.name(name)
  route$model <- model
  with_repair(
    route, quote(with_whole_subjects_counted(fit)), "Some subjects change state in a row that is ",
    "not used. Their later rows count."
  )
}

# The whole part of each new id numbers its subject.
ids_between_moves <- function(y, id, is_used) {
  spell <- numbered_spells(id, follow_up_order(y, id), !is_used & !y[, 3] %in% 0)
  match(id, unique(id), incomparables = NA) + spell / (length(id) + 1)
}

has_dropped_move <- function(model) {
  if (!has_entry_times(model) || is.null(model$columns$id)) {
    return(FALSE)
  }
  y <- unclass(model$frame[[1]])
  id <- model$frame[["(id)"]]
  first <- stats::ave(ifelse(model$keep, y[, 2], Inf), id, FUN = min)
  last <- stats::ave(ifelse(model$keep, y[, 2], -Inf), id, FUN = max)
  any(!model$keep & !y[, 3] %in% 0 & (is.na(y[, 2]) | y[, 2] > first & y[, 2] < last), na.rm = TRUE)
}

has_strata_in_place <- function(terms) {
  places <- attr(terms, "specials")$strata
  identical(attr(terms, "term.labels")[places - 1], rownames(attr(terms, "factors"))[places])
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
