# Harrell's bootstrap estimate of optimism: how much better a model does on the resample that it
# was fitted to than on the original rows. `sample` is as in sample.R.

# For each refitting plan, the place of its units among those of all the plans. Fits that dropped
# different rows are thus refitted to the same resample, each to the part that it can use.
shared_units <- function(plans) {
  keys <- lapply(plans, function(plan) {
    if (isTRUE(plan$has_own_strata) || any(vapply(right_variables(plan$model), is_frailty, NA))) {
      option_error(
        "A model with a frailty, or with strata inside its clusters or matched sets, has no ",
        "baseline for other groups, so its optimism is not defined. Validate it on new data, or ",
        "pass replicates=0 for its apparent values."
      )
    }
    firsts <- vapply(plan$units, `[`, 0, 1)
    is_by_row <- all(lengths(plan$units) == 1)
    if (is_by_row) firsts else paste("cluster", dependent_groups(plan$model, firsts)[[1]][firsts])
  })
  if (length(unique(lapply(keys, class))) > 1) different_outcomes()
  all_keys <- unique(unlist(keys))
  list(count = length(all_keys), places = lapply(keys, function(own) match(all_keys, own)))
}

# For each column of `draws`, the optimism as an array of measures by models by times, or a failure.
optimism_replicates <- function(sample, predictions, plans, units, etype, wanted, draws) {
  each_resample(draws, function(drawn) {
    own_draws <- lapply(units$places, function(places) stats::na.omit(places[drawn]))
    sample$risks <- Map(function(plan, own, prediction) {
      made <- refit_resample(plan, own)
      risks <- fit_risks(made$fit, made$model, prediction$newdata, sample$times, etype)
      if (anyNA(risks[sample$positions, ])) fit_error("The refit has no risk for some rows.")
      risks[sample$positions, , drop = FALSE]
    }, plans, own_draws, predictions)
    places <- match(rows_of_draws(plans[[1]], own_draws[[1]])$rows, sample$positions)
    estimates_of(resampled_sample(sample, sort(places)), wanted) - estimates_of(sample, wanted)
  })
}

resampled_sample <- function(sample, places) {
  columns <- c("time", "status", "weight")
  sample$rows[columns] <- lapply(sample$rows[columns], `[`, places)
  for (time in sample$times) check_horizon(sample$rows, time)
  sample$risks <- lapply(sample$risks, function(risks) risks[places, , drop = FALSE])
  sample
}

estimates_of <- function(sample, wanted) {
  estimates <- lapply(seq_along(sample$times), function(k) {
    lapply(statistics_at(sample, k, wanted), vapply, `[[`, 0, "estimate")
  })
  array(unlist(estimates), c(nrow(wanted), length(sample$risks), length(sample$times)))
}
