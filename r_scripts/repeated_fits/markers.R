# One Cox model for each marker: the formula's terms and that marker, on the rows that have it.
#
# Most markers are a column added to a design that is made once (see marker_design.R). Any other,
# and any that gives trouble there, is fitted from its own formula, exactly as a single model is.

# `given` holds the arguments of prepare_model() that the model does not keep as they came.
# `markers` is their number.
marker_plan <- function(model, given, options, markers) {
  if (!is.null(attr(model$y, "states"))) {
    option_error(
      "coxph_each() takes one kind of event. For a cause-specific hazard, name the event, as in ",
      "Surv(time, status == \"relapse\")."
    )
  }
  check_cox_request(model, options)
  if (markers >= markers_worth_compiling) compile_marker_steps()
  list(model = model, given = given, options = options, design = marker_design(model, options))
}

describe_marker_plan <- function(plan) describe_rows(plan$model)

# A table with a row for each coefficient of each marker. Each of `stacks` holds markers of one
# type, end to end.
fit_markers <- function(plan, names, stacks) {
  design <- plan$design
  labels <- names
  is_odd <- make.names(names) != names
  labels[is_odd] <- encodeString(names[is_odd], quote = "`")
  rows <- length(plan$model$keep)
  markers <- unlist(lapply(stacks, unstacked, rows), recursive = FALSE)
  has_blanks <- vapply(stacks, function(stack) length(blank_levels(levels(stack))) > 0, NA)
  may_be_quick <- !is.null(design) & !names %in% names(plan$model$raw) &
    !rep(has_blanks, lengths(stacks) / rows)
  outcomes <- unless_troubled(may_be_quick, function(i) {
    list(value = fit_marker_design(design, markers[[i]], labels[i]))
  })
  for (i in which(lengths(lapply(outcomes, `[[`, "value")) == 0)) {
    outcomes[[i]] <- value_or_failure(fit_marker_formula(plan, names[i], markers[[i]], labels[i]))
  }
  collect_after_markers(length(names))
  marker_table(names, outcomes)
}

# `fit(i)` where `is_wanted`, but NULL if it warns or fails. Handlers are slow to set up, so that is
# done again only after trouble.
unless_troubled <- function(is_wanted, fit) {
  found <- vector("list", length(is_wanted))
  i <- 0
  while (i < length(found)) {
    tryCatch(error = identity, warning = identity, while (i < length(found)) {
      i <- i + 1
      if (is_wanted[i]) found[[i]] <- fit(i)
    })
  }
  found
}

unstacked <- function(stack, rows) {
  kept <- attributes(stack)
  attributes(stack) <- list(dim = c(rows, length(stack) / rows))
  lapply(seq_len(ncol(stack)), function(j) `attributes<-`(stack[, j], kept))
}

fit_marker_formula <- function(plan, name, values, label) {
  data <- plan$model$raw
  if (is.null(data[[name]])) {
    data[[name]] <- values
  } else if (!isTRUE(all.equal(data[[name]], values, tolerance = 0))) {
    data_error("The model has another column of this name. Rename the marker.")
  }
  formula <- plan$model$given
  formula[[3]] <- call("+", formula[[3]], as.name(name))
  given <- plan$given
  model <- prepare_model(
    deparse1(formula, control = "digits17"), data, given$columns, given$subset, "hazard",
    plan$model$limits, given$functions
  )
  fit <- fit_model(model, "coxph", plan$options)
  column <- model$frame[[name]]
  terms <- paste0(label, if (is.logical(column)) "TRUE" else levels(column)[-1])
  # The marker comes last, should another term have a coefficient of the same name.
  places <- length(fit$coefficients) + 1 - match(terms, rev(names(fit$coefficients)))
  list(
    terms = terms, estimates = fit$coefficients[places], variances = diag(fit$var)[places],
    n = sum(model$keep), events = model$events
  )
}

marker_table <- function(names, outcomes) {
  nothing <- list(terms = "", estimates = NA, variances = NA, n = NA, events = NA)
  values <- lapply(outcomes, `[[`, "value")
  values[lengths(values) == 0] <- list(nothing)
  part <- function(name) unlist(lapply(values, `[[`, name), use.names = FALSE)
  text <- function(name) {
    said <- lapply(outcomes, `[[`, name)
    places <- which(lengths(said) > 0)
    replace(character(length(said)), places, vapply(said[places], paste, "", collapse = " "))
  }
  marker <- rep(seq_along(values), lengths(lapply(values, `[[`, "terms")))
  estimates <- as.numeric(part("estimates"))
  failures <- text("failure")[marker]
  failures[is.na(estimates) & failures == ""] <-
    "It is constant in the rows used, or a combination of the other terms or the strata."
  list2DF(list(
    column = names[marker], term = part("terms"), estimate = estimates,
    std_error = replace(sqrt(as.numeric(part("variances"))), is.na(estimates), NA),
    n = as.numeric(part("n"))[marker], n_events = as.numeric(part("events"))[marker],
    failure = failures, warning = text("warnings")[marker]
  ))
}

# Markers without an estimate do not count among the tests.
adjusted_p_values <- function(z, method) stats::p.adjust(2 * stats::pnorm(-abs(z)), method)
