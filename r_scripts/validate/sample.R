# The rows on which all the models are judged, from their predictions (see predictions.R).
#
# A sample is a list:
#   rows       in order of time, with events before censorings: `time`, `weight`, `status` (0 for
#              censored, 1 for the event, 2 for a competing one) and `unit`, the cluster or NULL
#   positions  where those rows are in the input
#   risks      for each model, a matrix of those rows by `times`
#   described  what describe_rows() gives

validation_sample <- function(predictions, times, etype, calibration) {
  keep <- Reduce(`&`, lapply(predictions, function(one) {
    one$outcome$keep & stats::complete.cases(one$risks)
  }))
  if (!any(keep)) data_error("No row has an outcome and every model's covariates or risks.")
  outcomes <- lapply(predictions, function(one) restricted_to(one$outcome, keep))
  rows <- common_outcome(outcomes, etype)
  described <- describe_rows(outcomes[[1]])
  described$events <- sum(rows$status == 1)
  described$missing <- sum(!keep & Reduce(`&`, lapply(outcomes, `[[`, "chosen")))
  sorted <- order(rows$time, rows$status == 0, method = "radix")
  rows <- lapply(rows, `[`, sorted)
  times <- tied_to(times, rows$time)
  for (time in times) check_horizon(rows, time)
  rows$calibration <- calibration_method(calibration, predictions, rows)
  positions <- which(keep)[sorted]
  risks <- lapply(predictions, function(one) one$risks[positions, , drop = FALSE])
  described$notes <- c(described$notes, sample_notes(outcomes[[1]], rows, times, risks))
  list(rows = rows, positions = positions, times = times, risks = risks, described = described)
}

restricted_to <- function(model, keep) {
  model$keep <- keep
  model$y <- kept(model, model$frame[[1]])
  model
}

common_outcome <- function(outcomes, etype) {
  each <- lapply(outcomes, function(model) {
    rows <- outcome_rows(model$y, NULL, chosen_event(model, etype))
    list(time = rows$time, status = rows$status, weight = weights_of(model))
  })
  units <- unique(Filter(anyDuplicated, lapply(outcomes, function(model) {
    match(clusters_of(model), unique(clusters_of(model)))
  })))
  if (length(unique(each)) > 1 || length(units) > 1) different_outcomes()
  if (length(units) && max(units[[1]]) < 2) {
    data_error("All the rows are in one cluster, which gives no standard errors.")
  }
  c(each[[1]], if (length(units)) list(unit = units[[1]]))
}

different_outcomes <- function() {
  data_error(
    "Models can be compared only on the same data, with the same outcome, weights and clusters. ",
    "Give new data, and name the `outcome` that all are to be judged on."
  )
}

check_horizon <- function(rows, time) {
  last <- length(rows$time)
  if (time > rows$time[last]) {
    data_error(
      "Time ", listing(time), " is past the follow-up of these rows, which ends at ",
      listing(signif(rows$time[last], 7)), ". Choose an earlier time, in the unit of the outcome."
    )
  }
  if (time == rows$time[last] && rows$status[last] > 0) {
    data_error("Nobody is left at risk at time ", listing(time), ". Choose an earlier time.")
  }
  first <- min(rows$time[rows$status == 1], Inf)
  if (!is.finite(first)) data_error("None of the rows used has the event.")
  if (time < first) {
    data_error(
      "Nobody has had the event by time ", listing(time), ": the first is at ",
      listing(signif(first, 7)), ". Choose a later time, in the unit of the outcome."
    )
  }
}

# Cox's model would give a slope other than 1 to correct risks from hazards that are not
# proportional, and would take competing events for censoring.
calibration_method <- function(asked, predictions, rows) {
  competes <- any(rows$status == 2)
  if (competes && identical(asked, "cox")) {
    option_error("calibration=\"cox\" would take competing events for censoring. Use \"binomial\".")
  }
  suits_cox <- !competes && all(vapply(predictions, `[[`, NA, "is_proportional"))
  c(asked, if (suits_cox) "cox" else "binomial")[1]
}

sample_notes <- function(outcome, rows, times, risks) {
  status <- status_expression(outcome)
  has_other_codes <- is_call_to(status, "==") &&
    length(unique(kept(outcome, evaluate_in(status[[2]], outcome$data)))) > 2
  cut <- Filter(function(time) is_cut_at(rows, time), times)
  c(
    if (has_other_codes) {
      paste0(
        "Every other value of ", formula_text(status[[2]]), " counts as censored. If some are ",
        "competing events, judge the risks on an outcome that tells them apart."
      )
    },
    if (length(cut)) {
      paste0("Follow-up is cut at ", listing(cut), ", so rows censored then count as event-free.")
    },
    if (any(rows$weight != 1)) "The weights are taken for sampling weights.",
    if (!is.null(rows$unit)) paste("Standard errors allow for", max(rows$unit), "clusters."),
    if (any(vapply(risks, function(risk) any(risk == 0 | risk == 1), NA))) {
      "For calibration, a risk of 0 or 1 is moved halfway to the nearest other risk."
    }
  )
}

describe_sample <- function(sample) {
  counts <- vapply(sample$times, function(time) {
    rows <- at_horizon(sample$rows, time)
    had <- tabulate(rows$status[rows$time <= time], 2)
    lost <- sum(rows$is_lost)
    c(
      n_events = had[1], n_competing = had[2], n_censored = lost,
      n_risk = length(rows$time) - sum(had) - lost
    )
  }, numeric(4))
  c(sample$described, list(counts = t(counts), calibration = sample$rows$calibration))
}
