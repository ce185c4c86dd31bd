# Checks and totals of follow-up.

check_follow_up_rows <- function(model) {
  found <- run_model(model, "survcheck")
  chosen <- which(rep_len(model$chosen, nrow(model$data)))
  kinds <- c("overlap", "gap", "jump", "teleport")
  problems <- lapply(stats::setNames(nm = kinds), function(kind) chosen[found[[kind]]$row])
  c(describe_rows(model), list(
    problems = problems, transitions = unclass(found$transitions), states = found$states,
    text = printout(found)
  ))
}

person_years <- function(model, options, given_table, rate_map) {
  if (!is.null(given_table)) {
    options$ratetable <- rate_table(given_table)
    dimensions <- rate_dimensions(options$ratetable, rate_map, model)
    for (name in names(dimensions)) {
      column <- unused_name(paste0(".", name), model$data)
      model$data[[column]] <- dimensions[[name]]
      dimensions[[name]] <- as.name(column)
    }
    options$rmap <- as.call(c(quote(list), dimensions))
    options$na.action <- quote(na.omit) # the rate table's variables can be missing too
  }
  has_groups <- length(right_variables(model)) > 0 # without them, pyears() fails to make a frame
  found <- run_model(model, "pyears", c(options, data.frame = has_groups))
  totals <- intersect(c("pyears", "n", "expected", "event"), names(found))
  if (!has_groups) found$data <- as.data.frame(unclass(found)[totals])
  rows <- describe_rows(model, rows_in(found, model))
  c(rows, list(table = found$data, offtable = found$offtable))
}
