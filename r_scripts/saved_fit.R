# A fit that R saved.

# Reads a fit, and cuts it off from the workspace, where another `lung` might stand in for its own.
restore_fit <- function(bytes, data) {
  path <- tempfile()
  on.exit(unlink(path))
  writeBin(bytes, path)
  fit <- tryCatch(readRDS(path), error = function(condition) {
    data_error("This is not a file written by saveRDS(): ", conditionMessage(condition), ".")
  })
  if (!inherits(fit, c("coxph", "survreg"))) {
    data_error(
      "The file holds a ", class(fit)[1], ", not a coxph or survreg fit. ",
      "pb.read_table() reads a data frame."
    )
  }
  saved_in <- environment(fit$terms)
  # Only an environment without a name was saved in the file.
  while (is.null(data) && is.name(fit$call$data) && environmentName(saved_in) == "") {
    data <- get0(as.character(fit$call$data), saved_in, "list", inherits = FALSE)
    saved_in <- parent.env(saved_in)
  }
  scope <- formula_scope(data)
  if (is.null(data)) {
    delayedAssign("data", data_error(
      "This needs the fit's data, which the file does not hold. Pass it, as in ",
      "pb.read_rds(path, data=df), or save a fit made with model = TRUE."
    ), assign.env = scope)
  }
  environment(fit$terms) <- scope
  if (!is.null(fit$formula)) environment(fit$formula) <- scope
  fit$call$data <- quote(data)
  if (!is_call_to(fit$call$formula, "list")) fit$call$formula <- stats::formula(fit$terms)
  if (!is.null(data)) scope$data <- with_saved_levels(data, fit)
  list(fit = fit, has_data = !is.null(data))
}

with_saved_levels <- function(data, fit) {
  for (name in intersect(names(fit$xlevels), names(data))) {
    if (!identical(levels(data[[name]]), fit$xlevels[[name]])) {
      data[[name]] <- factor(data[[name]], fit$xlevels[[name]])
    }
  }
  data
}

saved_fit <- function(restored) restored$fit

# As much of a model (see prepare_model.R) as a saved fit gives.
saved_model <- function(restored, limits) {
  fit <- restored$fit
  rows <- length(fit$na.action) + if (is.null(fit[["n"]])) length(fit$linear.predictors) else fit$n
  model <- list(
    formula = parse_formula(formula_text(stats::formula(fit$terms))), limits = limits,
    chosen = TRUE, keep = !seq_len(rows) %in% fit$na.action, y = fit$y, notes = character(),
    columns = as.list(fit$call)[names(fit$call) %in% c("weights", "id", "cluster", "istate")],
    subset = fit$call$subset
  )
  if (!restored$has_data) {
    return(model)
  }
  model$raw <- model$data <- environment(fit$terms)$data
  if (length(absent <- setdiff(names_used(model), c(names(model$data), r_constants)))) {
    data_error("The fit uses ", toString(absent), ", which the data lacks.")
  }
  model <- with_frame(with_subset(model))
  check_same_data(fit, model)
  model
}

names_used <- function(model) {
  unlist(lapply(c(model$formula, model$columns, model$subset), all.vars))
}

check_same_data <- function(fit, model) {
  agrees <- function(a, b) isTRUE(all.equal(as.numeric(a), as.numeric(b), tolerance = 1e-7))
  is_stacked <- has_special(model, "tt") || is_call_to(fit$call$formula, "list")
  same <- is_stacked || agrees(which(!model$keep[model$chosen]), fit$na.action) &&
    (is.null(fit$y) || agrees(unclass(kept(model, model$frame[[1]])), unclass(fit$y))) &&
    (is.null(fit$weights) || agrees(kept(model, model$frame[["(weights)"]]), fit$weights))
  if (same && !is_stacked && !has_penalty(model) && !inherits(fit, "coxphms")) {
    same <- agrees(diff(linear_predictors_from(fit, model)), diff(fit$linear.predictors)) &&
      (!inherits(fit, "coxph") || fit$method == "exact" ||
         agrees(loglik_from(fit, model), rep_len(fit$loglik, 2)[2]))
  }
  if (!same) data_error("This is not the data that the fit was made from: rows or values differ.")
}

estimable_coefficients <- function(fit) {
  as.numeric(replace(fit$coefficients, is.na(fit$coefficients), 0))
}

linear_predictors_from <- function(fit, model) {
  x <- design_matrix(model, inherits(fit, "survreg"))
  if (ncol(x) != length(fit$coefficients)) {
    return(NULL)
  }
  offset <- kept(model, stats::model.offset(model$frame))
  drop(x %*% estimable_coefficients(fit)) + if (is.null(offset)) 0 else offset
}

# The strata show in nothing else that a fit keeps.
loglik_from <- function(fit, model) {
  model$y <- kept(model, model$frame[[1]])
  design <- cox_design(model, !isFALSE(fit$timefix))
  unmoved <- survival::coxph.control(iter.max = 0)
  fit_cox_design(design, fit$method, estimable_coefficients(fit), unmoved)$loglik[1]
}

describe_saved <- function(fit, model) {
  y <- fit$y
  c(describe_estimates(fit), list(
    name = if (inherits(fit, "survreg")) "survreg" else "coxph",
    formula = formula_text(model$formula),
    rows = length(model$keep), left_out = which(!model$keep), missing = length(fit$na.action),
    subjects = fit$n.id, events = if (is.null(y)) fit$nevent else sum(unclass(y)[, ncol(y)] > 0),
    notes = "Read from a file: the versions below read it, and may not have made it.",
    data = model$data[intersect(names(model$data), names_used(model))]
  ))
}
