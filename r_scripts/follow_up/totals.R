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
  terms <- attr(frame, "terms")
  if (any(attr(terms, "order") > 1)) {
    option_error("Person-years are totalled for each combination of groups: write a + b, not a:b.")
  }
  labels <- attr(terms, "term.labels")
  places <- match(labels, rownames(attr(terms, "factors")))
  groups <- .subset(frame, places)
  dimensions <- lapply(groups, function(x) if (inherits(x, "tcut")) x else group_factor(x))
  columns <- c(.subset(frame, 1), stats::setNames(dimensions, labels))
  columns[["(weights)"]] <- frame[["(weights)"]]
  ready <- list(terms = terms, model = as_frame(columns, names(columns), nrow(frame)))
  found <- eval(as.call(c(quote(quick_pyears), quote(ready), options)), list(ready = ready))
  table <- table_of_cells(found, groups, dimensions)
  c(describe_rows(model), list(table = table, offtable = found$offtable))
}

group_factor <- function(x) if (is.double(x)) factor_of_distinct(x) else as.factor(x)

# A row for each cell that has follow-up or events, with the values of its `groups`. pyears() is
# slow at this, and leaves out the labels of timestamps and of a group that is called n or event.
table_of_cells <- function(found, groups, dimensions) {
  has_events <- if (is.null(found$event)) FALSE else c(found$event) > 0
  cells <- if (length(groups)) which(c(found$pyears) > 0 | has_events) else 1
  values <- Map(function(x, codes) {
    if (inherits(x, "tcut")) {
      return(if (is.numeric(levels(x))) levels(x) else factor(levels(x), levels(x)))
    }
    x[`[<-`(rep(NA_integer_, nlevels(codes)), as.integer(codes), seq_along(codes))]
  }, groups, dimensions)
  places <- if (length(groups)) arrayInd(cells, lengths(values))
  for (j in seq_along(values)) values[[j]] <- values[[j]][places[, j]]
  totals <- intersect(c("pyears", "n", "expected", "event"), names(found))
  names(values) <- make.unique(c(totals, names(values)))[-seq_along(totals)]
  list2DF(c(values, lapply(.subset(found, totals), `[`, cells)))
}
