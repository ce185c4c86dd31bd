# The rows that a fit was made from, or new ones, as the numbers that predictions are made of.
#
# survival's own methods evaluate the formula on new rows, each in its own way, and go wrong with
# offsets, frailties and strata that are expressions. Here that is done once. Rows are a list:
#   x, term      a column for each coefficient, and the term that each belongs to
#   offset       zero without one
#   frailty      the sparse frailty of each row's group, with `frailty_variance`; or zero
#   stratum      a factor with the fit's strata as levels; NULL without strata

own_rows <- function(fit, model) {
  if (is.null(model$frame)) require_data()
  rows <- list(
    x = own_design(fit, model), offset = kept(model, stats::model.offset(model$frame)),
    stratum = strata_of(model), weights = weights_of(model),
    y = if (is.null(fit$y)) with_ties_mended(model$y) else fit$y
  )
  rownames(rows$y) <- NULL
  completed_rows(rows, fit, frailty_groups(fit, model))
}

# Strata may be absent from `newdata` if `needs_strata` is FALSE, and a frailty's group always.
new_rows <- function(fit, model, newdata, needs_strata = TRUE) {
  ready <- with_new_data(fit, model, newdata)
  terms <- stats::delete.response(ready$fit$terms)
  variables <- as.list(attr(terms, "predvars"))[-1]
  is_absent <- function(variable) !all(all.vars(variable) %in% c(names(ready$data), r_constants))
  absent <- Filter(function(i) is_absent(variables[[i]]), attr(terms, "specials")$strata)
  if (length(absent) && (needs_strata || strata_interact(terms))) {
    lacking <- setdiff(unlist(lapply(variables[absent], all.vars)), names(ready$data))
    data_error("The new data has no column ", listing(lacking), ", which gives the strata.")
  }
  count <- nrow(newdata)
  # One complete row is appended, since a spline basis fails if every row is missing.
  data <- frame_rows(ready$data, c(seq_len(count), 1L))
  for (name in intersect(names(data), names(model$data))) {
    data[[name]][count + 1] <- model$data[[name]][which.max(model$keep)]
  }
  frailty <- which(vapply(variables, is_frailty, NA))
  own_row <- if (length(frailty)) rows_of_same_group(variables[[frailty]], model, ready$data)
  for (i in c(absent, frailty)) {
    attr(terms, "predvars")[[i + 1]] <- stand_in_values(fit, model, i, c(own_row, 1), count + 1)
  }
  frame <- coded_frame(terms, data, fit, model)
  wanted <- seq_len(count + 1) <= count
  x <- design_from(terms, frame, inherits(fit, "survreg"), fit$contrasts, wanted)
  if (length(frailty)) x[which(is.na(own_row)), attr(x, "term") == names(frame)[frailty]] <- 0
  strata <- if (!length(absent)) strata_in(frame)[wanted]
  needed <- if (needs_strata || inherits(fit, "survreg")) strata
  offset <- stats::model.offset(frame)[wanted]
  if (anyNA(x) || anyNA(c(offset, needed))) x[!stats::complete.cases(x, offset, needed), ] <- NA
  strata <- known_strata(strata, fit, model)
  rows <- list(x = x, data = ready$data, offset = offset, stratum = strata)
  completed_rows(rows, fit, frailty_groups(fit, model)[own_row])
}

completed_rows <- function(rows, fit, groups) {
  zeros <- numeric(nrow(rows$x))
  rows$offset <- if (is.null(rows$offset)) zeros else as.numeric(rows$offset)
  rows$term <- attr(rows$x, "term")
  attr(rows$x, "term") <- NULL
  rows$frailty <- rows$frailty_variance <- zeros
  if (!is.null(fit$frail)) {
    is_sparse <- rows$term == sparse_term(fit)
    rows$x <- rows$x[, !is_sparse, drop = FALSE]
    rows$term <- rows$term[!is_sparse]
    known <- which(!is.na(groups))
    rows$frailty[known] <- fit$frail[groups[known]]
    rows$frailty_variance[known] <- fit$fvar[groups[known]]
  }
  rows
}

sparse_term <- function(fit) names(fit$pterms)[fit$pterms == 2]

# The position in fit$frail of each kept row's group.
frailty_groups <- function(fit, model) {
  if (!is.null(fit$frail) && !is.null(model$frame)) {
    codes <- kept(model, as.vector(unclass(model$frame[[sparse_term(fit)]])))
    match(codes, sort(unique(codes)))
  }
}

# For each new row, a kept row of the same frailty group; NA where its group is unknown or new.
rows_of_same_group <- function(variable, model, newdata) {
  group <- variable[[2]]
  if (is.null(model$data) || !all(all.vars(group) %in% names(newdata))) {
    return(rep(NA_integer_, nrow(newdata)))
  }
  labels <- as.character(kept(model, evaluate_in(group, model$data)))
  match(as.character(evaluate_in(group, newdata)), labels)
}

# Values for the variable at `position` that need no evaluating: those of the fit's `own_rows`.
stand_in_values <- function(fit, model, position, own_rows, count) {
  name <- variable_names(fit$terms)[position + 1]
  if (is_call_to(str2lang(name), "strata")) {
    return(factor(rep(NA, count), levels = c("a", "b")))
  }
  if (identical(name, sparse_term(fit))) {
    return(numeric(count))
  }
  if (is.null(model$frame)) require_data()
  model$frame[[name]][which(model$keep)[replace(own_rows, is.na(own_rows), 1)]]
}

# As model.frame() names its columns.
variable_names <- function(terms) {
  name_of <- function(x) if (is.name(x)) as.character(x) else deparse1(x, " ", backtick = TRUE)
  vapply(as.list(attr(terms, "variables"))[-1], name_of, "")
}

# The model frame of new data, where each categorical variable has the fit's levels.
coded_frame <- function(terms, data, fit, model) {
  frame <- eval(
    call("model.frame", terms, quote(data), na.action = NULL), formula_scope(data)
  )
  for (name in intersect(names(frame), names(fit$xlevels))) {
    values <- frame[[name]]
    if (inherits(values, "coxph.penalty") || all(is.na(values)) && nlevels(values) == 2 &&
          name %in% names(frame)[attr(terms, "specials")$strata]) next
    levels <- fit$xlevels[[name]]
    labelled <- as.factor(values)
    codes <- level_positions(levels(labelled), levels)[labelled]
    if (anyNA(codes)) {
      refuse_unseen(replace(as.character(values), !is.na(codes), NA)[-nrow(frame)], levels, name)
    }
    frame[[name]] <- as_factor(codes, levels, is.ordered(values))
  }
  frame
}

# strata() pads each label to the widest of the rows that it is given.
level_positions <- function(labels, levels) {
  exact <- match(labels, levels)
  if (!anyNA(exact)) {
    return(exact)
  }
  ifelse(is.na(exact), match(without_padding(labels), without_padding(levels)), exact)
}

known_strata <- function(strata, fit, model) {
  if (is.null(strata)) {
    return(NULL)
  }
  levels <- if (!is.null(model$frame)) levels(strata_of(model)) else names(fit$scale)
  if (is.null(levels)) {
    return(strata)
  }
  codes <- level_positions(levels(strata), levels)[strata]
  refuse_unseen(replace(as.character(strata), !is.na(codes), NA), levels, "The stratum")
  as_factor(codes, levels, FALSE)
}

estimable_coefficients <- function(fit) {
  as.numeric(replace(fit$coefficients, is.na(fit$coefficients), 0))
}

coefficient_variance <- function(fit) {
  wanted <- seq_along(fit$coefficients)
  if (length(wanted)) unname(as.matrix(fit$var)[wanted, wanted, drop = FALSE]) else matrix(0, 0, 0)
}

# The variance of each row's combination of the parameters.
combination_variances <- function(x, variance) rowSums((x %*% variance) * x)

# NA where the variance is singular, as with fewer clusters than parameters.
wald_statistic <- function(values, variance) {
  errors <- sqrt(diag(variance))
  correlation <- variance / tcrossprod(errors)
  if (!all(errors > 0) || rcond(correlation) < 1e-12) {
    return(NA_real_)
  }
  sum(values / errors * solve(correlation, values / errors))
}

centred <- function(x, centres) x - rep.int(as.numeric(centres), rep(nrow(x), length(centres)))

require_data <- function() {
  data_error(
    "This needs the fit's data, which the file does not hold. Pass it, as in ",
    "pb.read_rds(path, data=df), or save a fit made with model = TRUE."
  )
}
