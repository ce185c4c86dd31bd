# The scores of rank tests: weighted differences of observed from expected events.
#
# `rows` has a `time`, a `status` (0 censored, 1 the event, 2 a competing event) and a `stratum`.
# They are in order of time, so that one sort serves every step.

# Matrices with a row for each time at which any event happens, and a column for each group.
risk_table <- function(time, status, groups) {
  times <- unique(time[status > 0])
  last <- findInterval(time, times)
  cell <- last + (as.integer(groups) - 1L) * length(times)
  cell[last == 0L] <- 0L
  shape <- c(length(times), nlevels(groups))
  count <- function(cells) `dim<-`(as.numeric(tabulate(cells, prod(shape))), shape)
  list(
    time = times, at_risk = sums_from_end(count(cell)), events = count(cell[status == 1]),
    competing = count(cell[status == 2])
  )
}

# One table for each stratum in which the event happens.
risk_tables <- function(rows, groups) {
  tables <- lapply(split(seq_along(groups), rows$stratum), function(i) {
    status <- rows$status[i]
    if (any(status == 1)) risk_table(rows$time[i], status, groups[i])
  })
  tables[lengths(tables) > 0]
}

by_column <- function(x, change) {
  for (j in seq_len(ncol(x))) x[, j] <- change(x[, j])
  x
}

sums_from_end <- function(x) {
  backwards <- rev(seq_len(nrow(x)))
  for (j in seq_len(ncol(x))) x[backwards, j] <- cumsum(x[backwards, j])
  x
}

# A step function's values just before each of its steps.
just_before <- function(values, start) c(start, values)[seq_along(values)]

# The weight of each time, from a stratum's numbers at risk and events. `weighting` is a name, or
# Fleming and Harrington's rho and gamma.
rank_weights <- function(n, d, weighting) {
  if (is.numeric(weighting)) {
    surviving <- just_before(cumprod(1 - d / n), 1)
    return(surviving^weighting[1] * (1 - surviving)^weighting[2])
  }
  peto <- cumprod(1 - d / (n + 1))
  switch(weighting,
    gehan = n, "tarone-ware" = sqrt(n), peto = peto, "modified-peto" = peto * n / (n + 1)
  )
}

# The hypergeometric variance of the events at each time, but for the groups' shares.
tie_spread <- function(n, d) d * (n - d) / pmax.int(n - 1, 1)

rank_scores <- function(rows, groups, weighting = c(0, 0)) {
  summed_over_strata(rows, groups, function(table) {
    n <- rowSums(table$at_risk)
    d <- rowSums(table$events)
    weight <- rank_weights(n, d, weighting)
    share <- table$at_risk / n
    spread <- weight^2 * tie_spread(n, d) * share
    list(
      observed = colSums(weight * table$events), expected = colSums(weight * d * share),
      var = diag(colSums(spread), ncol(share)) - crossprod(share, spread)
    )
  })
}

summed_over_strata <- function(rows, groups, scores_of) {
  none <- numeric(nlevels(groups))
  total <- list(observed = none, expected = none, var = outer(none, none))
  for (table in risk_tables(rows, groups)) total <- Map("+", total, scores_of(table))
  total
}

# The chi-square, which is missing if no event compares two groups. The scores sum to zero, so
# their variance is singular; it is scaled first, so that a small group still counts.
score_test <- function(scores) {
  errors <- sqrt(pmax(diag(scores$var), 0))
  varies <- errors > 1e-7 * max(errors)
  if (sum(varies) < 2) {
    return(list(chisq = NA_real_, df = 0, p_value = NA_real_))
  }
  z <- ((scores$observed - scores$expected) / errors)[varies]
  decomposed <- qr(stats::cov2cor(scores$var[varies, varies]), tol = 1e-9)
  chisq <- sum(z * qr.coef(decomposed, z), na.rm = TRUE)
  df <- decomposed$rank
  list(chisq = chisq, df = df, p_value = stats::pchisq(chisq, df, lower.tail = FALSE))
}

# In the order of `y`. `strata` may be NULL.
outcome_rows <- function(y, strata, etype = NULL) {
  numbers <- unclass(with_ties_mended(y))
  status <- unname(numbers[, "status"])
  if (!is.null(etype)) status <- 2 * (status > 0) - (status == match(etype, attr(y, "states")))
  list2DF(list(
    time = unname(numbers[, "time"]), status = status,
    stratum = if (is.null(strata)) rep(1L, length(status)) else as.integer(strata)
  ))
}

# The same in order of time, with each row's `place` in `y`. Near ties are quick to find there.
rows_by_time <- function(y, strata, etype = NULL) {
  place <- order(unclass(y)[, "time"], method = "radix")
  rows <- outcome_rows(y[place], strata[place], etype)
  rows$place <- place
  rows
}

# Refuses all but one row for each subject, followed from time zero. `name` is the user's call.
check_one_row_each <- function(model, name) {
  if (!attr(model$y, "type") %in% c("right", "mright")) {
    option_error(
      name, " needs right-censored follow-up from time zero, as in Surv(time, status). For ",
      "(start, stop] data use pb.coxph(), and for intervals pb.survreg()."
    )
  }
  is_special <- has_special(model, "cluster") || has_special(model, "tt")
  if (is_special || has_offset(model) || has_penalty(model)) {
    option_error(name, " takes no cluster(), offset(), tt() or penalised term. pb.coxph() does.")
  }
}
