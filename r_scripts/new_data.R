# New data, coded as the fit's own data was.

# Returns the fit and the data, ready for predict() or survfit().
with_new_data <- function(fit, model, newdata) {
  if (nrow(newdata) == 0) data_error("The new data has no rows.")
  if (!is.null(model$data)) {
    for (name in intersect(names(newdata), names(model$data))) {
      newdata[[name]] <- conform_column(newdata[[name]], model$data[[name]], name)
    }
    attr(fit$terms, "predvars") <- frozen_variables(fit$terms, model$data)
  }
  check_levels(fit, newdata)
  list(fit = fit, data = newdata)
}

conform_column <- function(new, old, name) {
  if (is.factor(new)) new <- as.character(new)
  if (is.character(new)) new[new %in% blank_levels(unique(new))] <- NA
  if (all(is.na(new))) {
    return(old[rep(NA_integer_, length(new))])
  }
  if (is.factor(old)) {
    refuse_unseen(as.character(new), levels(old), name)
    return(factor(as.character(new), levels(old), ordered = is.ordered(old)))
  }
  if (inherits(new, "difftime")) units(new) <- "days"
  if (is.logical(old) && is.numeric(new) && all(new %in% c(0, 1, NA))) new <- as.logical(new)
  if (is.numeric(old) && is.logical(new)) new <- as.integer(new)
  if (kind_of(new) != kind_of(old)) {
    data_error(name, " holds ", kind_of(new), " here, but ", kind_of(old), " in the fit's data.")
  }
  if (is.double(old) && is.integer(new)) as.numeric(new) else new
}

kind_of <- function(x) {
  if (is.numeric(x) || inherits(x, "difftime")) {
    return("numbers")
  }
  switch(class(x)[1], character = "text", logical = "booleans", Date = "dates", "dates and times")
}

refuse_unseen <- function(values, levels, name) {
  unseen <- !is.na(values) & !values %in% levels
  refuse_rows(
    unseen, name, " has the level ", listing(unique(values[unseen])), " in the new data, but the ",
    "fit knows only ", listing(levels), "."
  )
}

check_levels <- function(fit, newdata) {
  variables <- as.list(attr(fit$terms, "predvars"))[-1]
  names(variables) <- vapply(as.list(attr(fit$terms, "variables"))[-1], formula_text, "")
  for (name in intersect(names(fit$xlevels), names(variables))) {
    variable <- variables[[name]]
    if (is_call_to(variable, "factor") && !is.null(variable$levels) && is.null(variable$labels)) {
      variable <- variable[[2]]
    }
    if (all(all.vars(variable) %in% c(names(newdata), r_constants))) {
      refuse_unseen(as.character(evaluate_in(variable, newdata)), fit$xlevels[[name]], name)
    }
  }
}

# R would take mean(age) or factor(site) in a term from the new rows. They keep the fit's values.
frozen_variables <- function(terms, data) {
  freeze <- function(call) {
    if (!any(all.vars(call) %in% names(data)) || is_call_to(call, c("Surv", "cluster", "tt"))) {
      return(call)
    }
    value <- suppressWarnings(evaluate_in(call, data))
    if (NROW(value) != nrow(data)) {
      return(value)
    }
    if (is_call_to(call, "strata")) {
      return(as.call(list(padded_as, call, levels(value))))
    }
    if (is_plain_factor_call(call)) {
      return(call("factor", call[[2]], levels = levels(value)))
    }
    if (is_call_to(call, "scale") && is.matrix(value)) stats::makepredictcall(value, call) else call
  }
  variables <- attr(terms, "predvars")
  for (i in seq_along(variables)[-(1:2)]) {
    if (is.call(variables[[i]]) && !is_frailty(variables[[i]])) {
      variables[[i]] <- rewrite_calls(variables[[i]], freeze)
      check_row_wise(variables[[i]], data)
    }
  }
  variables
}

# strata() pads each label to the widest of the rows that it is given.
padded_as <- function(strata, levels) {
  known <- match(without_padding(levels(strata)), without_padding(levels))
  levels(strata)[!is.na(known)] <- levels[known[!is.na(known)]]
  strata
}

# A term such as rank(x) or cut(x, 3) means something else on other rows.
check_row_wise <- function(variable, data) {
  if (is_call_to(variable, c("pspline", "ridge", "ns", "bs", "nsk", "poly"))) {
    return()
  }
  plain <- function(x) if (is.factor(x)) as.character(x) else as.vector(unclass(x))
  whole <- suppressWarnings(evaluate_in(variable, data))
  rows <- utils::head(which(stats::complete.cases(whole)), 3)
  part <- try(suppressWarnings(evaluate_in(variable, data[rows, , drop = FALSE])), silent = TRUE)
  expected <- if (is.null(dim(whole))) whole[rows] else whole[rows, ]
  if (!isTRUE(all.equal(plain(part), plain(expected)))) {
    data_error(
      "The term ", formula_text(variable), " depends on the other rows, so it has no meaning for ",
      "new data. Compute it as a column, or state its cut points, and fit again."
    )
  }
}

# The columns that new data must have, and those that it may have.
new_data_names <- function(fit) {
  variables <- as.list(attr(fit$terms, "variables"))[-1]
  frailties <- which(vapply(variables, is_frailty, NA))
  names_in <- function(which) setdiff(unlist(lapply(variables[which], all.vars)), r_constants)
  strata <- attr(fit$terms, "specials")$strata
  list(
    outcome = as.character(names_in(1)), strata = as.character(names_in(strata)),
    covariates = as.character(names_in(-c(1, strata, frailties))),
    frailty = as.character(names_in(frailties)), times = time_names(fit),
    constants = intersect(all.vars(fit$terms), r_constants)
  )
}

time_names <- function(fit) {
  outcome <- fit$terms[[2]]
  times <- if (is_call_to(outcome, "Surv")) outcome_parts(outcome)[c("time", "time2")]
  setdiff(as.character(unlist(lapply(times, all.vars))), r_constants)
}
