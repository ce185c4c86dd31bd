# A trial's table by arm, and each arm against the control.

compare_arms <- function(model, settings) {
  settings <- trial_settings(model, settings, "compare_arms()")
  if (!is.null(settings$etype) && !is.null(settings$horizon)) {
    option_error("With competing events there is no restricted mean. Leave out `horizon`.")
  }
  rows <- trial_rows(model$frame, model$keep, settings)
  curve_of <- function(time, status, options) {
    if (!is.factor(status)) {
      return(plain_curve(time, status, options))
    }
    # The whole trial's status has been checked; one arm may well have no censoring.
    own <- suppressWarnings(prepare_model(
      "Surv(time, status) ~ 1", list2DF(list(time = time, status = status)), list(), NULL,
      "curves", model$limits
    ))
    curves_from_model(own, options)$fit
  }
  c(describe_trial(model, settings), arm_comparison(rows, settings, curve_of))
}

plain_curve <- function(time, status, options) {
  if (is.factor(status)) {
    return(do.call(survfit, c(list(Surv(time, status) ~ 1), options)))
  }
  curve <- do.call(survfitKM, c(list(gl(1, length(time)), Surv(time, status)), options))
  structure(curve, class = "survfit")
}

arm_comparison <- function(rows, settings, curve_of) {
  by_arm <- lapply(stats::setNames(nm = levels(rows$arm)), function(arm) {
    some_rows(rows, rows$arm == arm)
  })
  if (is.null(settings$etype) && is.null(settings$horizon)) {
    settings$horizon <- min(vapply(by_arm, function(own) max(own$time), 0))
  }
  # Asked times tie with the trial's as those tie with each other.
  tied <- tied_to(c(settings$times, settings$horizon), rows$time)
  summaries <- lapply(by_arm, function(own) arm_summary(own, settings, tied, curve_of))
  overall <- equality_test(rows, settings)
  contrasts <- lapply(names(by_arm)[-1], function(arm) {
    pair <- against_control(rows, arm)
    test <- if (length(by_arm) == 2) overall else equality_test(pair, settings)
    arm_contrasts(pair, test, summaries[[arm]], summaries[[1]], settings)
  })
  list(table = stacked(c(summaries, contrasts)), overall = overall, horizon = settings$horizon)
}

equality_test <- function(rows, settings) {
  is_single <- is.null(settings$etype)
  score_test(if (is_single) rank_scores(rows, rows$arm) else gray_scores(rows, rows$arm))
}

# `tied` holds the landmarks and then any horizon.
arm_summary <- function(own, settings, tied, curve_of) {
  arm <- as.character(own$arm[1])
  options <- list(conf.int = settings$conf_level, conf.type = settings$conf_type)
  times <- tied[seq_along(settings$times)]
  counts <- c(
    n = nrow(own), events = sum(own$status == 1),
    competing = if (!is.null(settings$etype)) sum(own$status == 2), censored = sum(own$status == 0)
  )
  parts <- list(quantity_rows(arm, names(counts), list(estimate = counts)))
  add <- function(...) parts <<- c(parts, list(quantity_rows(arm, ...)))
  if (is.null(settings$etype)) {
    curve <- curve_of(own$time, own$status == 1, options)
    add(c("q25", "median", "q75"), curve_quantile(curve, c(0.25, 0.5, 0.75), settings))
    if (length(times)) add("survival", landmark_values(curve, own, times), settings$times)
    horizon <- tied[length(tied)]
    add("rmst", restricted_mean(curve, own, horizon, settings$conf_level), settings$horizon)
  } else if (length(times)) {
    # survfit() stops at a multi-state curve without events, or with arcsine limits.
    values <- if (any(own$status == 1)) {
      curve <- curve_of(own$time, factor(own$status, 0:2), list(conf.type = "plain"))
      incidence_values(curve, own, times, settings)
    } else {
      none <- ifelse(is_known_at(times, own), 0, NA)
      list(estimate = none, std_error = none)
    }
    add("incidence", values, settings$times)
  }
  add("follow_up", curve_quantile(curve_of(own$time, own$status == 0, options), 0.5, settings))
  stacked(parts)
}

arm_contrasts <- function(pair, test, own, control, settings) {
  parts <- list()
  add <- function(...) parts <<- c(parts, list(quantity_rows(levels(pair$arm)[2], ...)))
  ratio <- function(found) wald_columns(found[1], found[2], settings$conf_level, TRUE)
  add("hazard_ratio", ratio(log_hazard_ratio(pair, settings$ties)))
  if (!is.null(settings$etype)) {
    add("subdistribution_hazard_ratio", ratio(log_subdistribution_ratio(pair)))
  }
  add(
    if (is.null(settings$etype)) "log_rank" else "gray",
    list(estimate = test$chisq, p_value = test$p_value)
  )
  for (quantity in intersect(c("survival", "incidence", "rmst"), own$quantity)) {
    a <- some_rows(own, own$quantity == quantity)
    b <- some_rows(control, control$quantity == quantity)
    std_error <- sqrt(a$std_error^2 + b$std_error^2)
    # Where each curve is at zero or one, a normal interval would claim certainty.
    is_certain <- std_error %in% 0
    std_error[is_certain] <- NA
    difference <- wald_columns(a$estimate - b$estimate, std_error, settings$conf_level)
    add(paste0(quantity, "_difference"), difference, a$time)
    if (quantity == "rmst") {
      std_error <- sqrt((a$std_error / a$estimate)^2 + (b$std_error / b$estimate)^2)
      std_error[is_certain] <- NA
      add("rmst_ratio", ratio(c(log(a$estimate / b$estimate), std_error)), a$time)
    }
  }
  stacked(parts)
}
