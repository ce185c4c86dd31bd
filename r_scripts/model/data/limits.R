# Refuses, before any allocation, the jobs that would run for hours or exhaust memory.

check_width <- function(model) {
  factors <- attr(attr(model$frame, "terms"), "factors")
  if (!length(factors) || !model$rules$terms %in% c("coefficients", "groups")) {
    return()
  }
  grouping <- model$rules$terms == "groups"
  widths <- c(0, rep(1, nrow(factors) - 1))
  others <- which(grouping | variable_classes(model)[seq_along(widths)] != "numeric")[-1]
  widths[others] <- vapply(others, variable_width, 0, model, grouping)
  check <- function(size, name, before, after) {
    check_limit(size, model$limits, name, paste(before, count_text(size), after), paste0(
      names(model$frame)[which.max(widths)], " gives the most, ", count_text(max(widths)),
      ". If it is an id, pass it as `id` or `cluster`; if it is a measure, ",
      if (grouping) "group it with cut()." else "make it numeric."
    ))
  }
  if (grouping) {
    groups <- prod(pmax(widths, 1))
    if (groups > model$limits$max_coefficients) groups <- count_groups(model, widths > 0)
    return(check(groups, "max_coefficients", "There would be", "groups"))
  }
  # A term's number of columns is the product of its variables' numbers of columns.
  columns <- sum(round(exp(log(pmax(widths, 1)) %*% (factors > 0))) * (widths %*% factors > 0))
  check(columns, "max_coefficients", "The model would have", "coefficients")
  check(columns * sum(model$keep), "max_cells", "The model matrix would hold", "numbers")
}

count_groups <- function(model, is_group) {
  codes <- function(x) match(x, unique(x))
  variables <- lapply(kept(model, model$frame[which(is_group)]), codes)
  max(Reduce(function(a, b) codes(as.numeric(a) * max(b) + b), variables))
}

# The columns that a variable adds to a model matrix, or the groups that it makes.
variable_width <- function(i, model, grouping) {
  terms <- attr(model$frame, "terms")
  values <- .subset2(model$frame, i)
  if (any(i == attr(terms, "specials")$cluster)) {
    return(0)
  }
  if (isTRUE(attr(values, "sparse")) || !grouping && !is.factor(values) && !is.character(values)) {
    return(NCOL(values))
  }
  is_stratum <- any(i == attr(terms, "specials")$strata)
  if (is_stratum && model$rules$strata == "baseline" && !strata_interact(terms)) {
    return(0)
  }
  values <- kept(model, values)
  distinct <- if (is.factor(values)) sum(tabulate(values) > 0) else length(unique(values))
  distinct - !grouping
}

# At each event time of each stratum: the rows at risk, and the events.
risk_sets <- function(model) {
  y <- unclass(with_ties_mended(model$y))
  strata <- strata_of(model)
  # Each time becomes its rank, and each stratum's ranks follow those of the one before.
  times <- y[, -ncol(y), drop = FALSE]
  distinct <- sort(unique(c(times)))
  shift <- if (is.null(strata)) 0 else as.numeric(strata) * (length(distinct) + 1)
  stop <- match(times[, ncol(times)], distinct) + shift
  start <- shift + if (ncol(y) == 3) match(times[, 1], distinct) else numeric(nrow(y))
  events <- rle(sort(stop[y[, ncol(y)] > 0]))
  before <- function(ranks) findInterval(events$values, sort(ranks), left.open = TRUE)
  cbind(at_risk = as.numeric(before(start) - before(stop)), events = events$lengths)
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

# For each curve, survfit() makes about ten matrices with a row for each left- or interval-censored
# time and a column for each place where the curve can step, and goes through them many times.
check_turnbull_size <- function(model) {
  y <- unclass(model$y)
  kinds <- censoring_kinds(y)
  size_of <- function(rows) {
    opens <- sort(y[rows[kinds[rows] %in% c(0, 3)], 1])
    closes <- c(y[rows[kinds[rows] == 2], 1], y[rows[kinds[rows] == 3], 2])
    # A step is at an exact time, or where one interval closes just after another has opened.
    gaps <- unique(findInterval(closes, opens, left.open = TRUE))
    steps <- length(unique(y[rows[kinds[rows] == 1], 1])) + length(gaps)
    10 * steps * as.numeric(length(closes))
  }
  groups <- curve_groups(model)
  size <- max(vapply(split(seq_along(kinds), if (is.null(groups)) 1 else groups), size_of, 0))
  check_limit(
    size, model$limits, "max_cells",
    paste("A curve of these censored times would need", count_text(size), "numbers"),
    "Round the times outwards, to weeks or months, or fit a model with pb.survreg()."
  )
}

check_table_rows <- function(rows, limits, what, way_out) {
  check_limit(rows, limits, "max_table_rows", paste(what, count_text(rows), "rows"), way_out)
}

check_split_size <- function(model, cut) {
  y <- unclass(model$frame[[1]])[model$chosen, , drop = FALSE]
  cut <- sort(unique(cut))
  passed <- if (ncol(y) == 3) findInterval(y[, 1], cut) else 0
  inside <- as.numeric(findInterval(y[, ncol(y) - 1], cut, left.open = TRUE) - passed)
  check_table_rows(
    nrow(y) + sum(pmax(inside, 0), na.rm = TRUE), model$limits, "Splitting would make",
    "Cut at fewer times."
  )
}

# A row with a competing event goes on, and is cut once for each run of censorings that some event
# of interest follows.
check_fine_gray_size <- function(model, usable, event) {
  rows <- which(usable & model$chosen)
  strata <- strata_in(model$frame)
  y <- unclass(model$frame[[1]])
  added <- function(rows) {
    time <- y[rows, ncol(y) - 1]
    status <- y[rows, ncol(y)]
    changes <- sort(unique(c(time[status == 0], if (ncol(y) == 3) y[rows, 1])))
    cuts <- changes[sort(unique(findInterval(time[status == event], changes, left.open = TRUE)))]
    sum(length(cuts) - as.numeric(findInterval(time[status != 0 & status != event], cuts)))
  }
  groups <- if (is.null(strata)) list(rows) else split(rows, strata[rows])
  check_table_rows(
    length(rows) + sum(vapply(groups, added, 0)), model$limits, "finegray() would make",
    "Round the times, to days or weeks, so that there are fewer of them."
  )
}
