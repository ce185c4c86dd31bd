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

# pyears() takes the model frame ready made, as model.frame() does from any fit that holds one. It
# also takes values in place of names in `rmap`.
person_years <- function(model, options, given_table, rate_map) {
  check_dates_in_totals(model)
  if (!is.null(given_table)) {
    options$ratetable <- rate_table(given_table)
    dimensions <- rate_dimensions(options$ratetable, rate_map, model)
    model <- with_known_rows(model, do.call(stats::complete.cases, unname(dimensions)))
    model$events <- count_events(kept(model, model$frame[[1]]))
    options$rmap <- as.call(c(quote(list), lapply(dimensions, kept, model = model)))
  }
  frame <- if (all(model$keep)) model$frame else frame_rows(model$frame, which(model$keep))
  has_groups <- length(right_variables(model)) > 0 # without them, pyears() fails to make a frame
  call <- as.call(c(quote(quick_pyears), quote(ready), options, data.frame = has_groups))
  found <- eval(call, list(ready = list(terms = attr(frame, "terms"), model = frame)))
  totals <- intersect(c("pyears", "n", "expected", "event"), names(found))
  if (!has_groups) found$data <- as.data.frame(unclass(found)[totals])
  c(describe_rows(model), list(table = found$data, offtable = found$offtable))
}
