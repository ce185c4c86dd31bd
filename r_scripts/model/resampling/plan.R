# What a bootstrap of a model draws, and the model that it fits to each resample.
#
# A plan is a list:
#   model   the model, restated so that its terms keep their meaning on other rows
#   units   for each unit that is drawn, the positions of its rows in the data
#   unit    what a unit is: "cluster", "subject", "frailty group", "matched set" or "row"
#   labels  the columns that name groups within units, which each copy of a unit needs anew
#   has_own_strata  TRUE if the strata are among those groups, so that no other row has a baseline

resampling_plan <- function(model) {
  if (is.null(model$frame)) require_data()
  # In a multi-state model a row that misses one transition's covariate still counts for others.
  rows <- if (length(model$transitions)) {
    setdiff(which(rep_len(model$chosen, length(model$keep))), model$undecided)
  } else {
    which(model$keep)
  }
  groups <- dependent_groups(model, rows)
  rows <- rows[!is.na(groups[[1]][rows])]
  unit <- group_codes(groups[[1]], rows)
  if (max(unit[rows]) < 2) {
    data_error("All the rows belong to one ", names(groups)[1], ", so there is nothing to draw.")
  }
  plan <- list(model = model, units = unname(split(rows, unit[rows])), unit = names(groups)[1])
  with_own_labels(plan, unit, rows)
}

describe_resampling <- function(plan) {
  list(unit = plan$unit, sizes = lengths(plan$units), rows = unlist(plan$units))
}

# Numbered in order of first appearance among `rows`.
group_codes <- function(values, rows) match(values, unique(values[rows]))

# Drawing single rows would break up many small strata, and bias the estimates.
are_matched_sets <- function(sizes) sum(sizes^2) / sum(sizes) <= min(10, length(sizes) / 2)

# The ways in which rows depend on each other. The first decides what is drawn.
dependent_groups <- function(model, rows) {
  frame <- model$frame
  cluster <- intersect(c(special_variables(model, "cluster"), "(cluster)"), names(frame))
  frailty <- Find(is_frailty, right_variables(model))
  strata <- if (model$rules$strata == "baseline") strata_in(frame)
  is_matched <- !is.null(strata) && are_matched_sets(tabulate(group_codes(strata, rows)[rows]))
  groups <- Filter(Negate(is.null), list(
    cluster = if (length(cluster)) frame[[cluster[1]]],
    "frailty group" = if (!is.null(frailty)) evaluate_in(frailty[[2]], model$data),
    subject = frame[["(id)"]], row = seq_along(model$keep)
  ))
  is_set <- is_matched && lies_within(groups[[1]][rows], strata[rows])
  c(if (is_set && !length(cluster)) list("matched set" = strata), groups)
}

# Two copies of a unit are two subjects, clusters, frailty groups or strata, and not one twice the
# size. So each such grouping is moved to a column of codes, which resampled_model() renumbers.
with_own_labels <- function(plan, unit, rows) {
  model <- plan$model
  new_label <- function(values) {
    if (!lies_within(values[rows], unit[rows])) {
      return(NULL)
    }
    name <- unused_name(".copy", model$data)
    model$data[[name]] <<- replace(group_codes(values, rows), is.na(values), NA)
    plan$labels <<- c(plan$labels, name)
    as.name(name)
  }
  for (role in intersect(c("id", "cluster"), names(model$columns))) {
    label <- new_label(evaluate_in(model$columns[[role]], model$data))
    if (!is.null(label)) model$columns[[role]] <- label
  }
  for (variable in unique(right_variables(model))) {
    is_group <- is_frailty(variable) || is_call_to(variable, "cluster")
    if (is_group && !is.null(label <- new_label(evaluate_in(variable[[2]], model$data)))) {
      model <- restated(model, variable, `[[<-`(variable, 2, label))
    }
  }
  has_baselines <- model$rules$strata == "baseline" && has_special(model, "strata") &&
    !strata_interact(attr(model$frame, "terms"))
  if (has_baselines && !is.null(label <- new_label(strata_in(model$frame)))) {
    for (variable in Filter(function(v) is_call_to(v, "strata"), right_variables(model))) {
      model <- restated(model, variable, call("strata", label))
    }
    plan$has_own_strata <- TRUE
  }
  plan$model <- model
  plan
}

# The rows of the drawn units, and for each the number of its draw.
rows_of_draws <- function(plan, draws) {
  units <- plan$units[draws]
  list(rows = unlist(units), copy = rep.int(seq_along(units), lengths(units)))
}

# New codes, which differ between copies.
codes_by_copy <- function(codes, copy) {
  pairs <- codes + max(codes, na.rm = TRUE) * as.numeric(copy)
  match(pairs, unique(pairs), incomparables = NA)
}
