# Population rate tables: one of survival's, by name, or the user's, as a data frame.

rate_table <- function(given) {
  if (is.character(given)) {
    return(getExportedValue("survival", given))
  }
  hazard <- given$daily_hazard
  if (!is.numeric(hazard) || !all(is.finite(hazard) & hazard >= 0)) {
    data_error("A rate table's daily_hazard must be numbers, none missing or negative.")
  }
  columns <- Map(rate_table_column, given, names(given))[names(given) != "daily_hazard"]
  is_factor <- vapply(columns, is.character, NA)
  cuts <- lapply(columns, function(values) sort(unique(values)))
  places <- do.call(cbind, Map(match, columns, cuts))
  if (anyDuplicated(places) || nrow(places) != prod(lengths(cuts))) {
    data_error(
      "A rate table needs one row for each combination of ", toString(names(cuts)), ": ",
      count_text(prod(lengths(cuts))), " distinct rows."
    )
  }
  rates <- array(0, unname(lengths(cuts)), lapply(cuts, as.character))
  rates[places] <- hazard
  types <- ifelse(is_factor, 1, ifelse(vapply(columns, inherits, NA, "Date"), 3, 2))
  cuts[is_factor] <- list(NULL)
  structure(rates, type = unname(types), cutpoints = unname(cuts), own = TRUE, class = "ratetable")
}

rate_table_column <- function(values, name) {
  if (anyNA(values)) data_error("The rate table's ", name, " has missing values.")
  if (is.factor(values) || is.character(values) || is.logical(values)) {
    return(as.character(values))
  }
  values <- in_days(values)
  is_in_years <- is.numeric(values) &&
    (max(values) <= 125 || name == "year" || all(values >= 1800 & values <= 2200))
  if (name != "daily_hazard" && is_in_years) {
    data_error(
      "A number in a rate table counts days, and grows during follow-up, but ", name, " holds ",
      listing(unique(values), 3), ". Give age in days, calendar time as dates, and a group as text."
    )
  }
  values
}

in_days <- function(values) {
  if (inherits(values, "POSIXt")) as_dates(format(values, "%Y-%m-%d")) else duration_in_days(values)
}

# Each row's place in the table, as a list of columns. `rate_map` is R code for each dimension.
rate_dimensions <- function(table, rate_map, model) {
  types <- stats::setNames(attr(table, "type"), names(dimnames(table)))
  columns <- lapply(stats::setNames(nm = names(rate_map)), function(name) {
    rate_dimension(name, types[[name]], parse_one(rate_map[[name]], "expression"), model)
  })
  for (name in if (isTRUE(attr(table, "own"))) names(types)[types == 1]) {
    columns[[name]] <- places_of_groups(columns[[name]], dimnames(table)[[name]], name, model)
  }
  for (name in intersect(names(columns), names(types)[types %in% 2:3])) {
    first <- attr(table, "cutpoints")[[match(name, names(types))]][1]
    refuse_rows(
      model$keep & (columns[[name]] < first) %in% TRUE,
      "The rate table starts at ", name, " ", format(first), ", after this row's entry."
    )
  }
  columns
}

# survival would match a group by its first letters, and so give stage II the rates of stage III.
places_of_groups <- function(values, groups, name, model) {
  places <- match(as.character(values), groups)
  is_unknown <- model$keep & !is.na(values) & is.na(places)
  refuse_rows(
    is_unknown, "The rate table has no ", name, " ", listing(unique(values[is_unknown]), 3),
    ". It has ", listing(groups), ". Spell them alike, or leave out these rows."
  )
  places
}

# The value of an expression in `rmap`, for each row.
mapped_values <- function(expression, model) {
  values <- evaluate_in_days(expression, with_functions_of(model$raw, model$data))
  if (!length(values) %in% c(1, nrow(model$raw))) {
    data_error(formula_text(expression), " in `rmap` must give one value, or one for each row.")
  }
  values[rep_len(seq_along(values), nrow(model$raw))]
}

# A rate table counts age in days and calendar time in dates, and takes any number for one of those.
rate_dimension <- function(name, type, expression, model) {
  values <- mapped_values(expression, model)
  if (type >= 3 && !inherits(values, c("Date", "POSIXt"))) {
    data_error(
      "The rate table needs the date of entry for `", name, "`, but ", formula_text(expression),
      " holds ", listing(unique(values), 3), ". Give dates, or make them from a year: ",
      "rmap={\"", name, "\": \"as.Date(paste0(year, '-07-01'))\"}."
    )
  }
  if (inherits(values, c("difftime", "POSIXt"))) {
    return(in_days(values))
  }
  is_age <- grepl("(^|[._ ])age", name, ignore.case = TRUE)
  is_bare_age <- type == 2 && is_age && is.name(expression) && is.numeric(values)
  oldest <- if (is_bare_age) max(values, na.rm = TRUE)
  if (isTRUE(oldest > 0 & oldest <= 125)) {
    data_error(
      "The rate table needs age in days, but ", formula_text(expression), " is at most ", oldest,
      ". Say which: rmap={\"", name, "\": \"", formula_text(expression), " * 365.25\"} for ",
      "years, or \"", formula_text(expression), " * 1\" if these are days."
    )
  }
  if (is.character(values) || is.factor(values)) {
    values[values %in% blank_levels(as.character(values))] <- NA
  }
  if (is.factor(values)) droplevels(values) else values
}
