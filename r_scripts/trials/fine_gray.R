# Fine and Gray's (1999) model, with the estimates and variance of cmprsk::crr().
#
# A subject with a competing event at s stays at risk at t with weight G(t-) / G(s-), where G is the
# censoring curve. That weight is a product, so every sum over a risk set is two running sums, and
# no row is repeated. Each stratum has its own baseline and censoring curve. Ties are Breslow's.

fine_gray <- function(rows, x) {
  strata <- lapply(split(seq_len(nrow(x)), rows$stratum), function(i) fine_gray_stratum(rows, x, i))
  scale <- sqrt(summed(strata, function(stratum) colSums(stratum$x^2)) / nrow(x))
  null <- fine_gray_likelihood(strata, numeric(ncol(x)))
  free <- identified_columns(null$information, scale)
  found <- fine_gray_maximum(strata, null, free, scale)
  beta <- found$beta
  inverse <- matrix(0, ncol(x), ncol(x), dimnames = list(colnames(x), colnames(x)))
  inverse[free, free] <- scaled_solve(found$information[free, free], diag(length(free)))
  spread <- summed(strata, function(stratum) crossprod(fine_gray_influence(stratum, beta)))
  list(
    coefficients = stats::setNames(replace(beta, -free, NA), colnames(x)),
    var = inverse %*% spread %*% inverse, naive.var = inverse, iter = found$iterations,
    loglik = c(null$loglik, found$loglik),
    baselines = lapply(strata, function(stratum) fine_gray_baseline(stratum, beta))
  )
}

summed <- function(strata, part) Reduce("+", lapply(strata, part))

# A stratum's rows in order of time. `first` and `last` are the positions of each row's ties.
fine_gray_stratum <- function(rows, x, places) {
  places <- places[order(rows$time[places])]
  time <- rows$time[places]
  status <- rows$status[places]
  first <- findInterval(time, time, left.open = TRUE) + 1L
  last <- findInterval(time, time)
  at_risk <- length(time) - first + 1
  censored <- diff(c(0, cumsum(status == 0)[last]))
  x <- x[places, , drop = FALSE]
  # Taking a row away first leaves a constant column exactly zero.
  origin <- x[1, ]
  x <- x - rep(origin, each = nrow(x))
  centre <- colMeans(x)
  list(
    places = places, time = time, status = status, first = first, last = last, at_risk = at_risk,
    x = x - rep(centre, each = nrow(x)), centre = origin + centre,
    events = which(status == 1), competing = which(status == 2),
    uncensored = c(1, cumprod(1 - censored / at_risk))[first]
  )
}

# A row for each of `counts`: the sums over all but that many first rows of `x`.
sums_after <- function(x, counts) {
  totals_of_first(rows_of(x, rev(seq_len(NROW(x)))), NROW(x) - counts)
}

rows_of <- function(x, rows) if (is.null(dim(x))) x[rows] else x[rows, , drop = FALSE]

# At each of the rows `at`, the sum of values / G(s-) over earlier competing events.
sums_of_competing <- function(stratum, values, at) {
  competing <- stratum$competing
  carried <- rows_of(values, competing) / stratum$uncensored[competing]
  totals_of_first(carried, findInterval(stratum$first[at] - 1L, competing))
}

# For each event, the weighted sum of the rows' values over its risk set.
sums_at_risk <- function(stratum, values) {
  events <- stratum$events
  sums_after(values, stratum$first[events] - 1L) +
    stratum$uncensored[events] * sums_of_competing(stratum, values, events)
}

# For each row, the weighted sum of the events' values over the risk sets that it is in.
sums_while_at_risk <- function(stratum, values) {
  passed <- findInterval(stratum$last, stratum$events)
  later <- sums_after(values * stratum$uncensored[stratum$events], passed)
  totals_of_first(values, passed) + later * ((stratum$status == 2) / stratum$uncensored)
}

# Each row's relative `risk` and `expected` events; each event's `hazard` and `mean` covariates.
fine_gray_parts <- function(stratum, beta) {
  risk <- exp(c(stratum$x %*% beta))
  hazard <- 1 / sums_at_risk(stratum, risk)
  list(
    risk = risk, hazard = hazard, mean = hazard * sums_at_risk(stratum, risk * stratum$x),
    expected = risk * sums_while_at_risk(stratum, hazard)
  )
}

fine_gray_likelihood <- function(strata, beta) {
  total <- list(loglik = 0, score = 0, information = 0)
  for (stratum in strata) {
    parts <- fine_gray_parts(stratum, beta)
    total <- Map("+", total, list(
      sum(log(parts$risk[stratum$events] * parts$hazard)),
      c(crossprod(stratum$x, (stratum$status == 1) - parts$expected)),
      crossprod(sqrt(parts$expected) * stratum$x) - crossprod(parts$mean)
    ))
  }
  total
}

# The columns that vary within risk sets, and are not combinations of earlier ones.
identified_columns <- function(information, scale) {
  varying <- which(scale > 0 & diag(information) > 1e-9 * scale^2)
  if (!length(varying)) stop("No term varies among those at risk of an event.", call. = FALSE)
  decomposed <- qr(stats::cov2cor(information[varying, varying, drop = FALSE]), tol = 1e-10)
  sort(varying[decomposed$pivot[seq_len(decomposed$rank)]])
}

# So that the covariates' units do not matter.
scaled_solve <- function(information, right) {
  size <- sqrt(diag(as.matrix(information)))
  solve(information / outer(size, size), right / size, tol = 0) / size
}

# Newton's method, with a step halved until it gains.
fine_gray_maximum <- function(strata, current, free, scale) {
  beta <- step <- numeric(length(scale))
  for (iteration in 1:50) {
    step[free] <- scaled_solve(current$information[free, free], current$score[free])
    is_last <- sum(step * current$score) < 1e-9
    for (share in 2^-(0:30)) {
      tried <- fine_gray_likelihood(strata, beta + share * step)
      is_usable <- all(is.finite(unlist(tried))) && all(diag(tried$information)[free] > 0)
      gains <- is_usable && tried$loglik >= current$loglik - 1e-12 * abs(current$loglik)
      if (gains) break
    }
    if (!gains) break
    beta <- beta + share * step
    current <- tried
    if (is_last) break
  }
  # Where the likelihood only levels off, the steps do not shrink.
  moving <- abs(step) * scale > 1e-3
  if (any(moving)) {
    warning(
      "The coefficient of ", toString(names(scale)[moving]), " may be infinite, so its standard ",
      "error and test mean nothing.", call. = FALSE
    )
  }
  c(current, list(beta = beta, iterations = iteration))
}

# Each row's influence on the score: Fine and Gray's eta, and psi for its part in G.
fine_gray_influence <- function(stratum, beta) {
  parts <- fine_gray_parts(stratum, beta)
  events <- stratum$events
  eta <- parts$risk * sums_while_at_risk(stratum, parts$hazard * parts$mean) +
    ((stratum$status == 1) - parts$expected) * stratum$x
  eta[events, ] <- eta[events, ] - parts$mean
  censored <- which(stratum$status == 0)
  passed <- findInterval(stratum$first[censored] - 1L, events)
  hazard <- parts$hazard * stratum$uncensored[events]
  q <- sums_of_competing(stratum, parts$risk * stratum$x, censored) * sums_after(hazard, passed) -
    sums_of_competing(stratum, parts$risk, censored) * sums_after(hazard * parts$mean, passed)
  at_risk <- stratum$at_risk[censored]
  eta[censored, ] <- eta[censored, ] + q / at_risk
  eta - totals_of_first(q / at_risk^2, findInterval(stratum$last, censored))
}

# The cumulative subdistribution hazard at the covariates `centre`, known until `end`.
fine_gray_baseline <- function(stratum, beta) {
  hazard <- 1 / sums_at_risk(stratum, exp(c(stratum$x %*% beta)))
  list(
    time = stratum$time[stratum$events], cumhaz = cumsum(hazard), centre = stratum$centre,
    end = max(stratum$time)
  )
}

fine_gray_table <- function(fit) {
  se <- ifelse(is.na(fit$coefficients), NA, sqrt(diag(fit$var)))
  z <- fit$coefficients / se
  cbind(
    coef = fit$coefficients, "exp(coef)" = exp(fit$coefficients), "se(coef)" = se, z = z,
    "p-value" = 2 * stats::pnorm(-abs(z))
  )
}
