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
  found <- run_model(model, "pyears", c(options, data.frame = TRUE))
  keep <- rep_len(model$chosen, nrow(model$data))
  keep[which(keep)[found$na.action]] <- FALSE
  c(describe_rows(model, keep), list(table = found$data, offtable = found$offtable))
}
