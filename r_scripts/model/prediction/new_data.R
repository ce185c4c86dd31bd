# New data, coded as the fit's own data was.

# Returns the fit and the data, ready for predict() or survfit().
with_new_data <- function(fit, model, newdata) {
  if (nrow(newdata) == 0) data_error("The new data has no rows.")
  if (!is.null(model$data)) {
    names <- if (inherits(fit, c("coxph.penal", "survreg.penal"))) new_data_names(fit)
    groups <- setdiff(names$frailty, c(names$covariates, names$strata))
    given <- newdata <- with_functions_of(newdata, model$data)
    sources <- source_columns(names(model$data), names(model$raw))
    for (k in which(sources %in% names(given))) {
      name <- names(model$data)[k]
      values <- .subset2(given, sources[k])
      old <- .subset2(model$data, k)
      if (name == sources[k] && is_coded_alike(values, old, .subset2(model$raw, name))) next
      values <- as_given_kind(values, model$raw[[sources[k]]], sources[k])
      # A frailty's group may be new.
      newdata[[name]] <- if (name %in% groups) values else with_levels_of(values, old, sources[k])
    }
    attr(fit$terms, "predvars") <- frozen_variables(fit$terms, model$data)
  }
  check_levels(fit, newdata)
  list(fit = fit, data = newdata)
}

# TRUE if a new column needs no converting: it has the type and levels that the fit's has and had.
is_coded_alike <- function(new, old, raw) {
  form <- function(x) list(typeof(x), attributes(x))
  identical(form(new), form(old)) && identical(form(old), form(raw)) && !is.character(new)
}

# The user's column behind each name, which may be that of a copy (see recode_column()).
source_columns <- function(names, columns) {
  sources <- sub(paste0(copy_suffix, "$"), "", names)
  as.character(ifelse(sources %in% columns, sources, names))
}

# Converts a column of new data to the type that the fit's column had before it became a factor.
as_given_kind <- function(new, old, name) {
  if (is.factor(new) && !is.factor(old) && !is.character(old)) {
    new <- utils::type.convert(as.character(new), as.is = TRUE)
  }
  if (is.factor(old) || is.character(old) && is.factor(new)) new <- as.character(new)
  if (is.character(new)) new[new %in% blank_levels(unique(new))] <- NA
  if (inherits(new, "difftime")) units(new) <- "days"
  if (all(is.na(new)) || is.factor(old)) {
    return(if (all(is.na(new))) old[rep(NA_integer_, length(new))] else new)
  }
  if (is.logical(old) && is.numeric(new) && all(new %in% c(0, 1, NA))) new <- as.logical(new)
  if (is.numeric(old) && is.logical(new)) new <- as.integer(new)
  if (kind_of(new) != kind_of(old)) {
    data_error(name, " holds ", kind_of(new), " here, but ", kind_of(old), " in the fit's data.")
  }
  if (inherits(old, "difftime")) as.difftime(as.numeric(new), units = "days") else new
}

with_levels_of <- function(new, old, name) {
  if (!is.factor(old)) {
    return(if (is.double(old) && is.integer(new)) as.numeric(new) else new)
  }
  # Numbers are matched by value, since 100000 and 1e5 are equal but print differently.
  numbers <- if (is.numeric(new)) suppressWarnings(as.numeric(levels(old)))
  codes <- match(as.character(new), levels(old))
  if (length(numbers)) codes <- ifelse(is.na(codes), match(new, numbers, incomparables = NA), codes)
  if (anyNA(codes)) refuse_unseen(replace(as.character(new), !is.na(codes), NA), levels(old), name)
  as_factor(codes, levels(old), is.ordered(old))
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

# An infinite covariate would give a risk of 0 or 1 that looks like any other.
finite_rows <- function(rows) {
  if (has_infinite(rows$x) || has_infinite(rows$offset)) {
    refuse_rows(
      rowSums(is.infinite(cbind(rows$x, rows$offset))) > 0,
      "A covariate is infinite in the new data, as log(0) is. Correct or leave out these rows."
    )
  }
  rows
}

# factor() would make a value that its levels lack missing, and the row's predictions with it.
check_levels <- function(fit, newdata) {
  variables <- as.list(attr(fit$terms, "predvars"))[-1]
  names(variables) <- variable_names(fit$terms)
  is_known <- function(expression) all(all.vars(expression) %in% c(names(newdata), r_constants))
  for (name in intersect(names(fit$xlevels), names(variables))) {
    if (is_frailty(variables[[name]]) || !is_known(variables[[name]])) next
    rewrite_calls(variables[[name]], function(call) {
      parts <- if (is_call_to(call, c("factor", "ordered"))) match.call(factor, call)
      if (!is.null(parts$levels)) {
        values <- evaluate_in(parts$x, newdata)
        levels <- evaluate_in(parts$levels, newdata)
        refuse_unseen(replace(as.character(values), values %in% levels, NA), levels, name)
      }
      call
    })
    if (inherits(fit, "coxphms") || !is.object(fit)) { # these do not go through coded_frame()
      values <- as.character(evaluate_in(variables[[name]], newdata))
      refuse_unseen(values, fit$xlevels[[name]], name)
    }
  }
}

# R would take mean(age) or factor(site) in a term from the new rows. They keep the fit's values.
frozen_variables <- function(terms, data) {
  variables <- attr(terms, "predvars")
  for (i in seq_along(variables)[-(1:2)]) {
    if (is.call(variables[[i]]) && !is_frailty(variables[[i]])) {
      labelled <- rewrite_calls(variables[[i]], function(call) with_fixed_labels(call, data))
      variables[[i]] <- rewrite_calls(labelled, function(call) frozen_call(call, data))
      check_row_wise(variables[[i]], data, attr(terms, "variables")[[i]])
    }
  }
  variables
}

# strata() makes its labels from the text of its arguments, which freezing may change.
with_fixed_labels <- function(call, data) {
  arguments <- if (is_call_to(call, "strata") && is.null(names(call))) as.list(call)[-1]
  if (!any(vapply(arguments, is.call, NA))) {
    return(call)
  }
  values <- lapply(arguments, evaluate_in, data)
  is_short <- all(vapply(values, function(x) is.character(x) || is.factor(x), NA))
  names(arguments) <- as.character(call)[-1]
  as.call(c(quote(strata), arguments, shortlabel = is_short))
}

frozen_call <- function(call, data) {
  if (!any(all.vars(call) %in% names(data)) || is_call_to(call, c("Surv", "cluster", "tt"))) {
    return(call)
  }
  value <- quiet_values(call, data)
  if (NROW(value) != nrow(data)) {
    return(value)
  }
  if (is_call_to(call, "strata")) {
    return(as.call(list(padded_as, call, levels(value))))
  }
  if (is_call_to(call, c("factor", "as.factor", "ordered", "as.ordered"))) {
    call[[1]] <- if (is.ordered(value)) quote(ordered) else quote(factor)
    call <- match.call(factor, call)
    if (is.null(call$levels)) {
      unlabelled <- call
      unlabelled$labels <- NULL
      call$levels <- levels(evaluate_in(unlabelled, data))
    }
  }
  if (is_call_to(call, "scale") && is.matrix(value)) stats::makepredictcall(value, call) else call
}

# strata() pads each label to the widest of the rows that it is given.
padded_as <- function(strata, levels) {
  known <- match(without_padding(levels(strata)), without_padding(levels))
  levels(strata)[!is.na(known)] <- levels[known[!is.na(known)]]
  strata
}

# A term such as rank(x) or cut(x, 3) means something else on other rows.
check_row_wise <- function(variable, data, written) {
  values <- quiet_values(variable, data)
  complete <- which(stats::complete.cases(unclass(values)))
  spread <- unique(round(seq(length(complete), 1, length.out = min(length(complete) / 2, 100) + 1)))
  # The term is evaluated again on some rows in reverse order, and on two single rows.
  for (rows in list(complete[spread], complete[c(1, 1)], complete[spread[c(1, 1)]])) {
    if (!gives_same(variable, values, data[rows, , drop = FALSE], rows, seq_along(rows))) {
      data_error(
        "The term ", formula_text(written), " depends on the other rows, so it has no meaning for ",
        "new data. Compute it as a column, or state its cut points, and fit again."
      )
    }
  }
}

# The columns that new data must have, and those that it may have.
new_data_names <- function(fit) {
  variables <- as.list(attr(fit$terms, "variables"))[-1]
  frailties <- which(vapply(variables, is_frailty, NA))
  own <- own_function_names(fit)
  names_in <- function(which) {
    names <- setdiff(unlist(lapply(variables[which], all.vars)), c(r_constants, own))
    unique(source_columns(as.character(names), all.vars(fit$terms)))
  }
  strata <- attr(fit$terms, "specials")$strata
  list(
    outcome = names_in(1), strata = names_in(strata), times = time_names(fit),
    covariates = names_in(-c(1, strata, frailties)), frailty = names_in(frailties),
    constants = intersect(all.vars(fit$terms), r_constants)
  )
}

time_names <- function(fit) {
  outcome <- fit$terms[[2]]
  times <- if (is_call_to(outcome, "Surv")) outcome_parts(outcome)[c("time", "time2")]
  setdiff(as.character(unlist(lapply(times, all.vars))), r_constants)
}
