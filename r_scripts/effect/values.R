# The values at which an effect is estimated, and the curves that its interactions call for.

# A column in the rows used: its `values`, the `usual` ones to report, and its `centre`.
column_values <- function(model, name) {
  values <- kept(model, model$data[[name]])
  if (inherits(values, c("Date", "POSIXt"))) {
    option_error(name, " holds dates. Make it a number, such as the year, and fit again.")
  }
  if (is.numeric(model$raw[[name]]) && is.factor(values)) values <- as.character(values)
  is_number <- is.numeric(model$raw[[name]]) || inherits(values, "difftime")
  if (is_number) values <- as.numeric(values)
  column <- list(name = name, values = if (is_number) values else as.character(values))
  column$is_discrete <- !is_number || gives_levels(model, name, values)
  if (column$is_discrete) {
    column$usual <- if (is_number) sort(unique(values)) else levels(factor(values))
    column$centre <- column$usual[1]
  } else {
    column$usual <- percentiles(values, c(0.05, 0.25, 0.5, 0.75, 0.95))
    column$centre <- percentiles(values, 0.5)
    if (all(values %in% range(values, na.rm = TRUE))) {
      column$usual <- percentiles(values, 0:1)
      column[c("centre", "is_binary")] <- list(column$usual[1], TRUE)
    }
  }
  column
}

# TRUE if the model has a level for each of the column's values, as with factor(x) or strata(x, z).
gives_levels <- function(model, name, values) {
  for (i in which(vapply(frame_variables(model), uses_column, NA, name, model))) {
    levels <- if (i > 1) kept(model, model$frame[[i]])
    is_category <- is.factor(levels) || is.character(levels)
    if (is_category && all(values == values[match(levels, levels)], na.rm = TRUE)) {
      return(TRUE)
    }
  }
  FALSE
}

columns_in <- function(expression, model) {
  intersect(source_columns(all.vars(expression), names(model$raw)), names(model$raw))
}

uses_column <- function(expression, name, model) name %in% columns_in(expression, model)

# Observed values, so that the model's terms are defined at each.
percentiles <- function(values, p) {
  unique(stats::quantile(values, p, na.rm = TRUE, names = FALSE, type = 1))
}

chosen_values <- function(given, column) {
  if (is.character(column$values)) {
    if (is.numeric(given)) given <- vapply(given, format, "", scientific = FALSE, digits = 15)
  } else if (!is.numeric(given) || !all(is.finite(given))) {
    option_error(column$name, " takes finite numbers, not ", listing(given), ".")
  }
  if (column$is_discrete && !all(given %in% column$usual)) {
    data_error(
      column$name, " has no level ", listing(setdiff(given, column$usual)), " in the rows that ",
      "were fitted. It has ", listing(column$usual), "."
    )
  }
  ends <- if (!column$is_discrete) range(column$values, na.rm = TRUE)
  if (length(ends) && any(given < ends[1] | given > ends[2])) {
    warning(
      column$name, " runs from ", signif(ends[1], 4), " to ", signif(ends[2], 4), " in the data. ",
      "Beyond that, the effect is extrapolated.", call. = FALSE
    )
  }
  given
}

# New data may give any column's levels as a factor, even a boolean's.
as_column <- function(values) if (is.character(values)) factor(values) else values

# The plot leaves out the outer 1% of the rows at each end, where intervals would dwarf the curve.
drawn_values <- function(values, asked) {
  ends <- range(percentiles(values, c(0.01, 0.99)), asked)
  sort(unique(c(seq(ends[1], ends[2], length.out = 101), asked)))
}

# Enough values to tell apart any curves that the model can take.
spanning_values <- function(values) {
  ends <- range(values, na.rm = TRUE)
  unique(c(percentiles(values, 0:100 / 100), seq(ends[1], ends[2], length.out = 101)))
}

# The other columns on which the effect of `name` depends: those that share a term with it.
modifiers_of <- function(fit, model, name) {
  variables <- as.list(attr(fit$terms, "variables"))[-1]
  coding <- attr(fit$terms, "factors")
  in_terms <- lapply(seq_len(NCOL(coding) * (length(coding) > 0)), function(j) {
    variables[coding[, j] > 0]
  })
  groups <- c(in_terms, lapply(variables[attr(fit$terms, "offset")], list))
  shared <- lapply(groups, function(group) {
    # The arguments of ridge() are separate terms.
    is_ridge <- length(group) == 1 && is_call_to(group[[1]], "ridge")
    if (is_ridge) group <- Filter(function(x) uses_column(x, name, model), as.list(group[[1]]))
    columns <- unlist(lapply(group, columns_in, model))
    if (name %in% columns) columns
  })
  setdiff(unlist(shared), name)
}

# A row of data for each curve, and its label. Columns that do not modify the effect cancel.
curve_rows <- function(fit, model, name, by) {
  modifiers <- modifiers_of(fit, model, name)
  for (other in setdiff(names(by), modifiers)) {
    option_error(
      "`by` names ", listing(other), ", but the effect of ", name, " depends on ",
      if (length(modifiers)) paste("only", listing(modifiers)) else "no other column", "."
    )
  }
  columns <- lapply(stats::setNames(nm = modifiers), column_values, model = model)
  settings <- lapply(columns, function(column) {
    if (!is.null(by[[column$name]])) {
      unique(chosen_values(by[[column$name]], column))
    } else if (column$is_discrete || isTRUE(column$is_binary)) {
      column$usual
    } else {
      column$centre
    }
  })
  grid <- rev(expand.grid(rev(settings), stringsAsFactors = FALSE))
  discrete <- Filter(function(column) column$is_discrete, columns)
  # A row that has the curve's levels also has a stratum that the fit knows.
  like <- if (length(discrete)) {
    key <- function(values) do.call(paste, c(unname(values), sep = "\r"))
    match(key(grid[names(discrete)]), key(lapply(discrete, `[[`, "values")))
  } else {
    rep(1, max(nrow(grid), 1))
  }
  if (all(is.na(like))) data_error("No row that was fitted has the levels in `by` together.")
  grid <- grid[!is.na(like), , drop = FALSE]
  needed <- columns_in(fit$terms[[3]], model)
  rows <- model$data[which(model$keep)[like[!is.na(like)]], needed, drop = FALSE]
  rows[modifiers] <- lapply(grid, as_column)
  labels <- lapply(modifiers, function(other) {
    paste0(other, "=", vapply(grid[[other]], format, "", scientific = FALSE))
  })
  labels <- if (length(labels)) do.call(paste, c(unname(labels), sep = ", ")) else ""
  list(rows = rows, labels = labels)
}
