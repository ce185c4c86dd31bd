# The way to plain R and back.

r_script <- function(model, name, options, versions) {
  code <- function(expression) {
    control <- c("keepInteger", "keepNA", "niceNames", "showAttributes")
    exact <- identical(str2lang(deparse1(expression, "\n", control = control)), expression)
    lines <- deparse(expression, 80, control = c(control, if (!exact) "digits17"))
    trimws(lines, "right")
  }
  options <- call_options(options)
  paste0(c(
    paste("# Made with", versions), "library(survival)",
    if (any(c("ns", "bs") %in% all.names(right_side(model)))) "library(splines)",
    "invisible(Sys.setlocale(\"LC_COLLATE\", \"C\")) # text sorts alike on every machine",
    "", "data <- readRDS(\"data.rds\")", unlist(lapply(model$steps, code)), "",
    code(call("<-", quote(fit), model_call(model, name, options))),
    if (name == "survfit") "print(fit)" else "print(summary(fit))", ""
  ), collapse = "\n")
}

raw_data <- function(model) model$raw

save_rds <- function(object, path) {
  scope <- if (inherits(object, c("coxph", "survreg"))) environment(object$terms)
  if (!is.null(scope)) {
    # A namespace loads itself when the file is read; an attached package need not be there.
    attached <- parent.env(scope)
    on.exit(parent.env(scope) <- attached)
    parent.env(scope) <- asNamespace("survival")
  }
  saveRDS(object, path)
  NULL
}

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
  is_own <- is.environment(saved_in) && environmentName(saved_in) == ""
  if (is.null(data) && is_own && is.name(fit$call$data)) {
    data <- get0(as.character(fit$call$data), saved_in, "list", inherits = FALSE)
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
  rows <- length(fit$na.action) + if (is.null(fit$n)) length(fit$linear.predictors) else fit$n
  model <- list(
    formula = parse_formula(formula_text(stats::formula(fit$terms))), limits = limits,
    chosen = TRUE, keep = !seq_len(rows) %in% fit$na.action, y = fit$y, notes = character(),
    columns = as.list(fit$call)[intersect(c("weights", "id", "cluster", "istate"), names(fit$call))],
    subset = fit$call$subset
  )
  if (!restored$has_data) {
    return(model)
  }
  model$raw <- model$data <- environment(fit$terms)$data
  needed <- unlist(lapply(c(model$formula, model$columns, model$subset), all.vars))
  if (length(absent <- setdiff(needed, c(names(model$data), r_constants)))) {
    data_error("The fit uses ", toString(absent), ", which the data lacks.")
  }
  model$chosen <- chosen_rows(model)
  model <- with_frame(model)
  check_same_data(fit, model)
  model
}

check_same_data <- function(fit, model) {
  agrees <- function(a, b) isTRUE(all.equal(as.numeric(a), as.numeric(b), tolerance = 1e-7))
  same <- is.null(fit$y) || has_special(model, "tt") || is_call_to(fit$call$formula, "list") ||
    agrees(unclass(kept(model, model$frame[[1]])), unclass(fit$y))
  if (same && (inherits(fit, "survreg") || is_plain_cox(model)) && length(fit$coefficients) && !has_penalty(model)) {
    x <- design_matrix(model, inherits(fit, "survreg"))
    lp <- if (identical(colnames(x), names(fit$coefficients)) && nrow(x) == length(fit$linear.predictors)) {
      x %*% replace(fit$coefficients, is.na(fit$coefficients), 0) + c(kept(model, stats::model.offset(model$frame)), numeric(nrow(x)))[seq_len(nrow(x))]
    }
    same <- !is.null(lp) && agrees(lp - mean(lp), fit$linear.predictors - mean(fit$linear.predictors))
  }
  if (same && !is.null(fit$weights)) same <- agrees(kept(model, model$frame[["(weights)"]]), fit$weights)
  if (!same) data_error("This is not the data that the fit was made from: its rows or values differ.")
}

describe_saved <- function(fit, model) {
  y <- fit$y
  c(describe_estimates(fit), list(
    name = if (inherits(fit, "survreg")) "survreg" else "coxph",
    formula = formula_text(model$formula),
    rows = length(model$keep), left_out = which(!model$keep), missing = length(fit$na.action),
    subjects = fit$n.id, events = if (is.null(y)) fit$nevent else sum(unclass(y)[, ncol(y)] > 0),
    notes = "Read from a file: the versions below read it, and may not have made it.",
    data = if (!is.null(model$data)) {
      model$data[intersect(names(model$data), unlist(lapply(c(model$formula, model$columns, model$subset), all.vars)))]
    }
  ))
}
