# Regression standardisation: the mean predicted risk of the fit's rows, with every row given the
# same level of one variable.

# More values than this are taken to be those of a continuous variable.
most_numeric_levels <- 10

# The position among all rows of one row with each level, in the levels' order.
level_rows <- function(fit, model, variable, is_chosen) {
  if (is.null(model$raw)) require_data()
  used <- which(rows_used(fit, model))
  values <- model$data[[variable]][used]
  first <- which(!duplicated(values) & !is.na(values))
  is_continuous <- !is.factor(values) && !is.character(values) &&
    length(first) > most_numeric_levels
  if (is_continuous && !is_chosen) {
    option_error(
      variable, " has ", count_text(length(first)), " different values. Choose some with `levels`."
    )
  }
  values <- values[first]
  used[first[if (is.character(values)) match(text_order(values), values) else order(values)]]
}

check_standardizable <- function(fit, model) {
  if (any(vapply(frame_variables(model), is_frailty, NA))) {
    option_error(
      "standardize() does not average over a frailty. Fit with cluster= in place of frailty()."
    )
  }
  id <- model$frame[["(id)"]][rows_used(fit, model)]
  if (has_entry_times(model) && (is.null(id) || anyDuplicated(id))) {
    option_error(
      "standardize() averages over subjects whose covariates do not change. With (start, stop] ",
      "data, fit one row for each subject, and name them with `id`."
    )
  }
  if (anyNA(fit$coefficients)) {
    option_error(
      "The term ", listing(names(which(is.na(fit$coefficients)))), " is aliased, so the model ",
      "cannot predict for every row at every level. Fit again without it."
    )
  }
}

# `levels` is a frame of the variable alone. `times` may be NULL for a few round ones, or "curve".
# The result has the `risk` by time and level, and its `covariance` by time and pair of levels.
standardized_risks <- function(fit, model, levels, times, etype) {
  hazards <- hazards_of(fit, model, etype, TRUE)
  check_standardizable(fit, model)
  hazards$level_is_stratum <- names(levels) %in% new_data_names(fit)$strata
  used <- rows_used(fit, model)
  needed <- unlist(new_data_names(fit)[c("covariates", "strata", "constants")])
  data <- model$raw[used, intersect(needed, names(model$raw)), drop = FALSE]
  rows <- lapply(seq_len(nrow(levels)), function(k) {
    data[[names(levels)]] <- levels[[1]][rep(k, nrow(data))]
    tryCatch(rows_by_transition(fit, model, data), pybridge_data_error = function(condition) {
      data_error(
        "The model cannot predict with ", names(levels), " = ", format(levels[[1]][k]),
        " in every row. ", sub(" in the new data", "", conditionMessage(condition), fixed = TRUE),
        rows = if (length(condition$rows) %in% seq_len(nrow(data) - 1)) which(used)[condition$rows]
      )
    })
  })
  is_complete <- Reduce(`&`, lapply(rows, function(one) is.finite(rowSums(one$x) + one$offset)))
  if (!all(is_complete)) {
    data_error(
      "A term is missing in these rows, at one of the levels. Fit again without ",
      "them, or choose other `levels`.", rows = which(used)[!is_complete]
    )
  }
  found <- list(times = chosen_times(fit, model, hazards, times))
  times <- hazards$tied(found$times)
  found$risk <- matrix(0, length(times), length(rows))
  found$covariance <- matrix(0, length(times), length(rows)^2)
  for (j in in_pieces(length(times), nrow(data) * length(rows), 4e6)) {
    means <- lapply(rows, function(one) mean_risks(fit, hazards, one, times[j]))
    found$risk[j, ] <- unlist(lapply(means, `[[`, "risk"))
    found$covariance[j, ] <- unlist(lapply(means, function(a) {
      lapply(means, function(b) colSums(a$influence * b$influence))
    }))
  }
  found
}

# A mean is known only while every stratum is followed up.
chosen_times <- function(fit, model, hazards, times) {
  y <- unclass(model$y)
  if (inherits(fit, "survreg")) {
    end <- max(y[, 1])
    changes <- seq(min(0, y[, 1]), end, length.out = 101)
  } else {
    y <- unclass(hazards$own$y)
    ends <- y[, ncol(y) - 1]
    end <- min(unlist(lapply(hazards$causes, function(cause) {
      tapply(ends, cause$stratum(hazards$own), max)
    })))
    changes <- sort(unique(c(0, ends[y[, ncol(y)] > 0 & ends <= end], end)))
    if (is.numeric(times)) {
      whose <- if (end < hazards$end) " in one of the strata" else ""
      refuse_late_times(times[hazards$tied(times) > end], end, whose)
    }
  }
  if (is.null(times)) {
    times <- pretty(range(changes))
    times <- times[times > changes[1] & times <= end]
  } else if (identical(times, "curve")) {
    # Events crowd where the curve falls fastest, and even times cover its tail.
    spread <- c(
      round(seq(1, length(changes), length.out = 100)),
      findInterval(seq(changes[1], end, length.out = 100), changes)
    )
    times <- if (length(changes) > 200) changes[sort(unique(spread))] else changes
  }
  times
}
