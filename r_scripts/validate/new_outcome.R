# A fit's outcome and clusters in new data, where they must mean what they meant in the fit.

outcome_for_new_rows <- function(fit, model) {
  formula <- parse_formula(outcome_formula(fit))
  status <- status_expression(model)
  if (!is.null(attr(model$frame[[1]], "states"))) {
    # The new rows may lack a level, or order them otherwise, and the first is read as censoring.
    levels <- levels(evaluate_in(status, model$data))
    formula[[2]] <- as.call(lapply(formula[[2]], function(part) {
      if (identical(part, status)) call("factor", status_labels(model), levels = levels) else part
    }))
  }
  formula_text(formula[[2]])
}

# The fit's cluster() term as text, if new data with these `columns` can give it. Otherwise "1".
cluster_for_new_rows <- function(model, columns) {
  cluster <- Find(function(term) is_call_to(term, "cluster"), right_variables(model))
  if (!is.null(cluster) && all(all.vars(cluster) %in% columns)) formula_text(cluster) else "1"
}

status_expression <- function(model) {
  if (is_call_to(model$formula[[2]], "Surv")) outcome_parts(model$formula[[2]])$event
}

status_labels <- function(model) {
  status <- status_expression(model)
  if (is_plain_factor_call(status)) status[[2]] else frozen_call(status, model$data)
}

# `outcome` has the fit's own outcome on new rows, whose status must mean what it meant there.
check_new_status <- function(model, outcome) {
  status <- status_expression(model)
  if (is.null(status)) {
    return()
  }
  old <- evaluate_in(status, model$data)
  if (is.factor(old)) {
    labels <- status_labels(model)
    parts <- if (is_call_to(labels, "factor")) match.call(factor, labels) else list(x = labels)
    values <- as.character(evaluate_in(parts$x, outcome$data))
    known <- if (is.null(parts$levels)) levels(old) else evaluate_in(parts$levels, outcome$data)
    refuse_unseen(replace(values, !outcome$chosen, NA), as.character(known), formula_text(parts$x))
  } else if (2 %in% old && all(evaluate_in(status, outcome$data) %in% c(1, NA))) {
    data_error(
      "The status ", formula_text(status), " is 1 in every new row, which in the fit's data meant ",
      "censored. There are no events to validate on."
    )
  } else {
    check_status_codes(status, model, outcome)
  }
}

# Surv() reads 0/1 and 1/2 alike, but status == 1 picks the censored rows of the second.
check_status_codes <- function(status, model, outcome) {
  codes <- function(values) if (is.logical(values)) as.numeric(values) else as.vector(values)
  columns <- setdiff(names(model$data), all.vars(outcome_parts(model$formula[[2]])$time))
  rewrite_calls(status, function(call) {
    is_test <- is_call_to(call, c("==", "!=", "%in%", ">", ">=", "<", "<="))
    name <- if (is_test) intersect(all.vars(call), columns)
    if (length(name) == 1 && any(vapply(as.list(call), identical, NA, as.name(name)))) {
      known <- sort(unique(c(levels(model$data[[name]]), codes(model$data[[name]]))))
      values <- replace(codes(outcome$data[[name]]), !outcome$chosen, NA)
      unseen <- !is.na(values) & !values %in% known
      # A column of many values is a measurement, and not a code.
      refuse_rows(
        unseen & length(known) <= min(10, nrow(model$data) / 5),
        name, " holds ", listing(unique(values[unseen])), " in the new data, but only ",
        listing(known), " in the fit's, so ", formula_text(call), " may mean something else. ",
        "Recode it, or state the new data's `outcome`."
      )
    }
    call
  })
}

# A stated outcome is read by its own first level, which a sorted categorical gets by accident.
check_stated_censoring <- function(model, outcome) {
  labels <- function(one) levels(evaluate_in(status_expression(one), one$data))
  old <- labels(model)
  new <- labels(outcome)
  if (any(new[1] %in% old[-1], old[1] %in% new[-1])) {
    data_error(
      "The first level of a status means censored. That is ", listing(new[1]), " in `outcome`, ",
      "but was ", listing(old[1]), " in the fit. Put the level for censoring first."
    )
  }
}
