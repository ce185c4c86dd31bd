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

person_years <- function(model, options, rate_table, rate_map) {
  if (!is.null(rate_table)) options$ratetable <- as.name(rate_table)
  if (length(rate_map)) {
    options$rmap <- as.call(c(quote(list), lapply(rate_map, parse_one, what = "expression")))
  }
  options$na.action <- quote(na.omit) # the rate table's variables can be missing too
  has_groups <- length(right_variables(model)) > 0 # without them, pyears() fails to make a frame
  found <- run_model(model, "pyears", c(options, data.frame = has_groups))
  totals <- intersect(c("pyears", "n", "expected", "event"), names(found))
  if (!has_groups) found$data <- as.data.frame(unclass(found)[totals])
  rows <- describe_rows(model, rows_in(found, model))
  c(rows, list(table = found$data, offtable = found$offtable))
}
