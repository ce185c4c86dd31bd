# Fits can be pooled only if each coefficient means the same in all of them.

# Returns TRUE if the models also share their outcome, row for row.
check_same_model <- function(models) {
  first <- models[[1]]
  for (k in seq_along(models)[-1]) {
    model <- models[[k]]
    differ <- function(...) data_error("Fits 1 and ", k, " are different models: ", ...)
    formulas <- lapply(list(first, model), function(each) c(each$given, each$transitions))
    formulas <- vapply(formulas, function(each) toString(vapply(each, formula_text, "")), "")
    if (formulas[1] != formulas[2]) {
      differ("their formulas are ", formulas[1], " and ", formulas[2], ".")
    }
    if (!identical(attr(first$y, "states"), attr(model$y, "states"))) {
      differ("their outcomes have different states.")
    }
    for (i in coded_variables(first)) check_same_coding(first, model, i, differ)
  }
  all(vapply(models, function(model) identical(c(unclass(model$y)), c(unclass(first$y))), NA))
}

# The positions of the variables that coefficients belong to.
coded_variables <- function(model) {
  terms <- attr(model$frame, "terms")
  specials <- attr(terms, "specials")
  variables <- frame_variables(model)
  frailties <- which(vapply(variables, is_frailty, NA))
  grouping <- c(specials$cluster, frailties, if (!strata_interact(terms)) specials$strata)
  setdiff(seq_along(variables)[-1], grouping)
}

check_same_coding <- function(first, model, i, differ) {
  name <- names(first$frame)[i]
  levels <- lapply(list(first, model), function(each) levels(each$frame[[i]]))
  if (!identical(levels[[1]], levels[[2]])) {
    shown <- vapply(levels, function(each) if (is.null(each)) "none" else listing(each), "")
    differ(
      name, " has the levels ", shown[1], " in one and ", shown[2], " in the other. Give it the ",
      "same levels in the same order, and merge any that some imputations lack."
    )
  }
  if (is.call(frame_variables(first)[[i]]) && !is_same_function(first, model, i)) {
    differ(
      name, " takes its knots, cut points, centre or scale from the data, which differs between ",
      "them. State those as numbers, as in ns(x, knots = c(50, 65), Boundary.knots = c(40, 80)), ",
      "poly(x, 2, raw = TRUE) or I((x - 60) / 10)."
    )
  }
}

# R records the knots of the bases that it knows. Any other term, such as rank(x), shows that it
# depends on the data by giving different values in rows where its columns are the same.
is_same_function <- function(first, model, i) {
  is_same <- TRUE
  for (name in intersect(all.vars(frame_variables(first)[[i]]), names(first$data))) {
    is_same <- is_same & as.vector(first$data[[name]]) == as.vector(model$data[[name]])
  }
  rows <- which(is_same & first$keep & model$keep)
  values <- function(each) as.matrix(unclass(each$frame[[i]]))[rows, ]
  recorded <- function(each) {
    variable <- attr(attr(each$frame, "terms"), "predvars")[[i + 1]]
    # With no such row, summaries like sd(x) are compared by their values.
    if (length(rows)) variable else rewrite_calls(variable, function(x) frozen_call(x, each$data))
  }
  isTRUE(all.equal(recorded(first), recorded(model))) &&
    isTRUE(all.equal(values(first), values(model), tolerance = 1e-10, check.attributes = FALSE))
}
