# Refuses, before any allocation, the jobs that would run for hours or exhaust memory.

check_width <- function(model) {
  factors <- attr(attr(model$frame, "terms"), "factors")
  if (!length(factors) || model$purpose %in% c("data", "numeric")) {
    return()
  }
  variables <- seq_len(nrow(factors))
  grouping <- model$purpose %in% c("curves", "groups")
  widths <- vapply(variables, function(i) variable_width(model, i, grouping), 0)
  widest <- names(model$frame)[which.max(widths)]
  way_out <- paste0(
    widest, " gives the most, ", count_text(max(widths)), ". If it is an id, pass it as `id` or ",
    "`cluster`; if it is a measure, ", if (grouping) "group it with cut()." else "make it numeric."
  )
  if (grouping) {
    groups <- prod(pmax(widths, 1))
    if (groups > model$limits$max_coefficients) groups <- nrow(unique_groups(model, widths > 0))
    cause <- paste("There would be", count_text(groups), "groups")
    return(check_limit(groups, model$limits, "max_coefficients", cause, way_out))
  }
  columns <- sum(apply(factors > 0, 2, function(is_in) {
    prod(if (sum(is_in) > 1) pmax(widths[is_in], 1) else widths[is_in])
  }))
  cause <- paste("The model would have", count_text(columns), "coefficients")
  check_limit(columns, model$limits, "max_coefficients", cause, way_out)
  cells <- columns * sum(model$keep)
  cause <- paste("The model matrix would hold", count_text(cells), "numbers")
  check_limit(cells, model$limits, "max_cells", cause, way_out)
}

unique_groups <- function(model, is_group) {
  codes <- lapply(kept(model, model$frame[which(is_group)]), function(x) match(x, unique(x)))
  combined <- Reduce(function(a, b) match(a * 2^26 + b, unique(a * 2^26 + b)), codes)
  as.matrix(unique(combined))
}

# The columns that a variable adds to a model matrix, or the groups that it makes.
variable_width <- function(model, i, grouping) {
  specials <- attr(attr(model$frame, "terms"), "specials")
  values <- .subset2(model$frame, i)
  if (i == 1 || i %in% specials$cluster) {
    return(0)
  }
  if (i %in% specials$strata && model$purpose %in% c("hazard", "groups")) {
    in_terms <- attr(attr(model$frame, "terms"), "factors")[i, ] > 0
    if (all(attr(attr(model$frame, "terms"), "order")[in_terms] == 1)) {
      return(0)
    }
  }
  if (isTRUE(attr(values, "sparse"))) {
    return(1)
  }
  if (grouping || is.factor(values) || is.character(values)) {
    return(length(unique(kept(model, values))) - !grouping)
  }
  NCOL(values)
}

# At each event time of each stratum: the rows at risk, and the events.
risk_sets <- function(model) {
  y <- unclass(survival::aeqSurv(model$y))
  strata <- strata_of(model)
  groups <- if (is.null(strata)) list(seq_len(nrow(y))) else split(seq_len(nrow(y)), strata)
  sets <- lapply(groups, function(rows) {
    stop <- y[rows, ncol(y) - 1]
    events <- rle(sort(stop[y[rows, ncol(y)] > 0]))
    before <- function(times) findInterval(events$values, sort(times), left.open = TRUE)
    entered <- if (ncol(y) == 3) before(y[rows, 1]) else length(rows)
    cbind(at_risk = as.numeric(entered - before(stop)), events = events$lengths)
  })
  do.call(rbind, sets)
}

check_tt_size <- function(model) {
  rows <- sum(risk_sets(model)[, "at_risk"])
  check_limit(
    rows, model$limits, "max_tt_rows", paste("tt() would make", count_text(rows), "rows"),
    "Round the times, or cut them into a few periods with pb.surv_split()."
  )
}

# survival sums over subsets by a recursion for right-censored data, and one by one otherwise.
check_exact_size <- function(model) {
  sets <- risk_sets(model)
  width <- ncol(design_matrix(model))
  per_subset <- 1 + width + width * (width + 1) / 2
  table <- sets[, "at_risk"] * sets[, "events"]
  subsets <- if (ncol(model$y) == 3) choose(sets[, "at_risk"], sets[, "events"]) else table
  tied <- sets[which.max(subsets), ]
  cause <- paste0(
    "Exact ties, with ", count_text(tied[["events"]]), " tied events among ",
    count_text(tied[["at_risk"]]), " at risk, would need "
  )
  way_out <- "Use ties=\"efron\", which is close."
  needs <- c(max_exact_work = sum(subsets), max_cells = max(table)) * per_subset
  amounts <- paste(vapply(needs, count_text, ""), c("steps", "numbers"))
  for (i in 1:2) {
    check_limit(needs[i], model$limits, names(needs)[i], paste0(cause, amounts[i]), way_out)
  }
}
