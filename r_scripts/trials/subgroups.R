# Hazard ratios within subgroups, and tests that they differ.

subgroups <- function(model, settings) {
  if (!is.null(attr(model$y, "states"))) {
    option_error(
      "subgroups() takes one kind of event. For cause-specific hazard ratios, name it, as in ",
      "Surv(time, status == ", listing(attr(model$y, "states")[1]), ")."
    )
  }
  settings <- trial_settings(model, settings, "subgroups()")
  variables <- kept(model, model$data[settings$by])
  for (name in settings$by) check_subgroup_variable(name, variables[[name]], model)
  rows <- trial_rows(model$frame, model$keep, settings)
  c(describe_trial(model, settings), subgroup_ratios(rows, variables, settings), list(
    lacking = unname(colSums(is.na(variables)))
  ))
}

check_subgroup_variable <- function(name, values, model) {
  count <- length(unique(values[!is.na(values)]))
  if (count == 0) data_error(name, " is missing in every row used, so it makes no subgroups.")
  if (count > most_levels) {
    data_error(
      name, " has ", count, " different values, too many for subgroups. Group it first, as with ",
      "pd.cut()."
    )
  }
  if (name %in% all.vars(model$given[[2]])) {
    option_error(name, " is part of the outcome. Subgroups are made by what is known at entry.")
  }
}

subgroup_ratios <- function(rows, variables, settings) {
  variables <- lapply(variables, function(values) as_levels(values))
  overall <- by_level <- list()
  for (arm in levels(rows$arm)[-1]) {
    pair <- against_control(rows, arm)
    overall <- c(overall, list(c(list(arm = arm), subgroup_row(pair, settings))))
    for (name in names(variables)) {
      groups <- variables[[name]][pair$place]
      p_interaction <- interaction_p(pair, groups, settings$ties)
      by_level <- c(by_level, lapply(levels(groups), function(level) {
        row <- subgroup_row(some_rows(pair, groups == level), settings)
        c(list(arm = arm, variable = name, level = level), append(row, list(
          p_interaction = p_interaction
        ), 5))
      }))
    }
  }
  list(table = stacked(by_level), overall = stacked(overall))
}

subgroup_row <- function(pair, settings) {
  n <- tabulate(pair$arm, 2)
  events <- tabulate(pair$arm[pair$status == 1], 2)
  found <- c(NA_real_, NA_real_)
  if (min(events) >= settings$min_events) found <- log_hazard_ratio(pair, settings$ties)
  ratio <- wald_columns(found[1], found[2], settings$conf_level, TRUE)
  c(list(n = sum(n), n_events = sum(events)), ratio[c("estimate", "conf_low", "conf_high")], list(
    n_arm = n[2], n_events_arm = events[2], n_control = n[1], n_events_control = events[1]
  ))
}

# The likelihood ratio test of arm * subgroup against arm + subgroup. A level without events says
# nothing about it, and would only add a degree of freedom.
interaction_p <- function(pair, groups, ties) {
  informs <- groups %in% groups[pair$status == 1] & !is.na(groups)
  pair <- some_rows(pair, informs)
  groups <- factor(groups[informs])
  if (nlevels(groups) < 2) {
    return(NA_real_)
  }
  treated <- as.integer(pair$arm) - 1
  indicators <- diag(nlevels(groups))[as.integer(groups), -1, drop = FALSE]
  main <- cbind(treated, indicators)
  gain <- maximum_likelihood(pair, cbind(main, treated * indicators), ties) -
    maximum_likelihood(pair, main, ties)
  if (gain[2] > 0) stats::pchisq(2 * gain[1], gain[2], lower.tail = FALSE) else NA_real_
}

# The log-likelihood and its degrees of freedom. It converges even where a coefficient does not.
maximum_likelihood <- function(rows, x, ties) {
  # Columns that the strata determine are left out, for survival would fit their rounding errors.
  first_event <- stats::ave(ifelse(rows$status == 1, rows$time, Inf), rows$stratum, FUN = min)
  at_risk <- rows$time >= first_event
  rows <- some_rows(rows, at_risk)
  x <- x[at_risk, , drop = FALSE]
  within <- qr(x - x[match(rows$stratum, rows$stratum), , drop = FALSE])
  x <- x[, within$pivot[seq_len(within$rank)], drop = FALSE]
  fit <- suppressWarnings(cox_on_rows(rows, x, ties, coxph.control(iter.max = 50)))
  c(fit$loglik[length(fit$loglik)], within$rank)
}
