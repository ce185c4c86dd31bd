# The rows of a baseline table, the checks on its columns, and its plain R script.

most_baseline_levels <- 100

baseline_table <- function(data, subset, settings, endpoints, is_reordered) {
  if (nrow(data) == 0) data_error("The data has no rows.")
  rows <- baseline_rows(data, subset)
  check_comparisons(rows)
  rows <- with_subset(rows)
  arm <- as_categories(data[[settings$by]])
  check_blank_flags(rows, arm)
  keep <- replace(rows$chosen & !is.na(arm), rows$undecided, FALSE)
  if (!any(keep)) data_error(settings$by, " is missing in every row that was chosen.")
  check_endpoints(endpoints, keep, data[intersect(settings$by, endpoints$twins)])
  arms <- levels(droplevels(arm[keep]))
  check_few(settings$by, arms)
  settings$control <- c(settings$control, default_control(arms, is_reordered))[1]
  if (!settings$control %in% arms) {
    option_error(
      "The control ", listing(settings$control), " is not an arm. ", settings$by, " has ",
      listing(arms, 20), "."
    )
  }
  data <- data[keep, , drop = FALSE]
  for (name in settings$variables) check_baseline_column(data[[name]], name, settings)
  list(
    table = baseline_summary(data, arm[keep], settings), left_out = which(!keep),
    missing = sum(!keep & rows$chosen), notes = character()
  )
}

# As much of a model as choosing rows needs. As in a model, the subset sees blank text as missing.
baseline_rows <- function(data, subset) {
  subset <- if (!is.null(subset)) parse_one(subset, "subset")
  has_text <- vapply(data, function(column) is.character(column) || is.factor(column), NA)
  rows <- list(formula = quote(1 ~ 1), data = data, subset = subset, steps = list())
  Reduce(without_blanks, intersect(all.vars(subset), names(data)[has_text]), rows)
}

check_baseline_column <- function(values, name, settings) {
  if (inherits(values, c("Date", "POSIXct"))) {
    data_error(name, " holds dates. Summarise a duration or a year that is made from it.")
  }
  if (name %in% settings$categorical || is.character(values) || is.factor(values)) {
    check_few(name, levels(as_categories(values)))
  } else if (any(is.infinite(values))) {
    data_error(name, " has infinite values. Correct or leave out these rows.")
  }
}

check_few <- function(name, levels) {
  if (length(levels) > most_baseline_levels) {
    data_error(
      name, " has ", count_text(length(levels)), " levels, such as ", listing(levels, 3),
      ", which is too many for a table. Group them, or leave the column out."
    )
  }
}

baseline_script <- function(data, subset, settings, versions) {
  used <- bquote(!is.na(as_categories(.(column_of(settings$by)))))
  rows <- baseline_rows(data, subset)
  if (!is.null(subset)) used <- bquote(.(used) & with(data, .(rows$subset)) %in% TRUE)
  arm <- bquote(.(column_of(settings$by))[used])
  lines <- baseline_lines(settings, arm, c(rows$steps, call("<-", quote(used), used)))
  script_text(list(formula = quote(1 ~ 1), raw = data), versions, lines)
}

# `arm` is code for the arms of the rows in `used`, which `choice` or an earlier part defines.
baseline_lines <- function(settings, arm, choice = NULL) {
  code <- c(
    quote(data <- readRDS("data.rds")), choice, call("<-", quote(settings), settings),
    bquote(baseline <- baseline_summary(data[used, , drop = FALSE], .(arm), settings)),
    quote(print(baseline))
  )
  home <- environment(baseline_lines)
  functions <- repairs_used(code, home = home)
  c("", unlist(lapply(functions, function_lines, home)), unlist(lapply(code, code_lines)), "")
}

# The part of a trial's script that follows the comparison of arms, and describes the same rows.
baseline_sequel <- function(data, settings) {
  lines <- baseline_lines(settings, quote(rows$arm[order(rows$place)]))
  is_foreign <- has_foreign_text(c(lines, unlist(lapply(data, text_values))))
  paste(c(if (is_foreign) c("", unicode_lines), lines), collapse = "\n")
}

# The arm of each row of a trial's model.
model_arms <- function(model) {
  name <- setdiff(names(model$frame)[-1], special_variables(model, "strata"))[1]
  as_categories(model$frame[[name]])
}
