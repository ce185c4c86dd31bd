# Fitting a model again, to a resample of its units (see plan.R).

# The plan with a function that `fit`s a resample. `fitter` is that function, or else "coxph" or
# "survreg", which take the fit's `options`.
refitting_plan <- function(model, fitter, options = list()) {
  plan <- resampling_plan(model)
  plan$model <- with_terms_fixed(plan$model, model)
  plan$fit <- if (is.function(fitter)) fitter else function(model) fit_model(model, fitter, options)
  plan
}

# Knots, centres and levels stay those of the whole data, so that a coefficient has one meaning.
with_terms_fixed <- function(model, original) {
  terms <- attr(original$frame, "terms")
  variables <- frame_variables(original)
  is_grouping <- vapply(variables, is_call_to, NA, c("strata", "cluster"))
  attr(terms, "predvars")[which(is_grouping) + 1] <- 0
  fixed <- as.list(frozen_variables(terms, original$data))[-1]
  fixed[[1]] <- rewrite_calls(variables[[1]], function(call) {
    if (is_call_to(call, "length")) call else frozen_call(call, original$data)
  })
  for (i in which(!is_grouping)) {
    value <- .subset2(original$frame, i)
    if (inherits(value, "coxph.penalty")) {
      fixed[[i]] <- variables[[i]]
      if (inherits(value, "pspline")) fixed[[i]]$Boundary.knots <- attr(value, "Boundary.knots")
    }
    model <- restated(model, variables[[i]], fixed[[i]])
  }
  model
}

# The prepared model of a resample. `draws` are the numbers of its units.
resampled_model <- function(plan, draws) {
  drawn <- rows_of_draws(plan, draws)
  model <- plan$model
  among_kept <- match(drawn$rows, which(model$keep))
  # Surv() would read a status of 1 and 2 as all events once only the 1s are left.
  check_resampled_events(count_events(model$y[among_kept[!is.na(among_kept)]]))
  data <- lapply(model$data, function(column) column[drawn$rows])
  data[plan$labels] <- lapply(data[plan$labels], codes_by_copy, drawn$copy)
  model$data <- as_frame(data, names(data), length(drawn$rows))
  attr(model$data, "functions") <- attr(plan$model$data, "functions")
  model[c("subset", "undecided")] <- NULL
  model$chosen <- TRUE
  model <- with_frame(model)
  if (is.null(model$rows)) {
    model$y <- kept(model, .subset2(model$frame, 1))
  } else { # a Fine-Gray model, whose outcome has been recoded
    model$y <- model$y[among_kept]
    model$rows <- list2DF(lapply(model$rows, function(values) values[among_kept]))
  }
  model$events <- count_events(model$y)
  model
}

check_resampled_events <- function(events) if (events == 0) fit_error("The resample has no events.")

# The `fit` to a resample and its `model`, which together serve any function that predicts.
refit_resample <- function(plan, draws) {
  model <- resampled_model(plan, draws)
  list(fit = plan$fit(model), model = model)
}

# The `value`, or else the `failure` that stopped it; and its `warnings`, as text.
value_or_failure <- function(value) {
  tryCatch(
    {
      held <- with_warnings_held(value)
      warnings <- if (length(held$warnings)) trimws(vapply(held$warnings, conditionMessage, ""))
      list(value = held$value, warnings = unique(warnings))
    },
    error = function(condition) list(failure = paste(conditionMessage(condition), collapse = " "))
  )
}

# value_or_failure(replicate(draws)) for each column of `draws`.
each_resample <- function(draws, replicate) {
  lapply(seq_len(ncol(draws)), function(i) value_or_failure(replicate(draws[, i])))
}
