# The cumulative incidence of one of several competing events, from their cause-specific hazards.
#
# As in survfit(), a step at which a row's hazards add up to h ends 1 - exp(-h) of what is left, and
# the causes share that in proportion. So the incidence of cause e is the integral of
# exp(-r . L) r[e] dL[e] along the path L of the baseline cumulative hazards, for relative risks r.
#
# Taking every step for every row would cost rows times events. So steps are joined into blocks,
# within which no cumulative hazard grows by more than a tenth. A block counts as one straight step,
# plus a power series in r for the path's detour from that line. Whatever r is, the series' error is
# below 1e-9, and the number of blocks grows only as the logarithm of the number of events.

block_growth <- 1.1
series_degree <- 5

# `blocks` has each block's last `time`, its `steps` and the totals `before` it, with a column for
# each cause, and the `series`. `passed` counts the blocks up to each of `times`.
hazard_blocks <- function(baselines, times, target) {
  time <- sort(unique(c(-Inf, unlist(lapply(baselines, `[[`, "time")))))
  time <- time[time <= max(times)]
  path <- do.call(cbind, lapply(baselines, function(baseline) {
    totals_of_first(baseline$hazard, findInterval(time, baseline$time))
  }))
  asked <- findInterval(times, time)
  is_worth_joining <- length(time) > max(200, choose(series_degree + ncol(path), ncol(path)) / 5)
  ends <- if (is_worth_joining) sort(unique(c(block_ends(path), asked))) else seq_along(time)
  if (length(ends) == 1) ends <- c(1, 1) # one empty block, before any event
  before <- path[ends[-length(ends)], , drop = FALSE]
  list(
    time = time[ends[-1]], before = before, steps = path[ends[-1], , drop = FALSE] - before,
    passed = match(asked, ends) - 1, series = if (is_worth_joining) detours(path, ends, target)
  )
}

block_ends <- function(path) {
  reach <- Reduce(pmin, lapply(seq_len(ncol(path)), function(k) {
    findInterval(block_growth * path[, k], path[, k])
  }))
  ends <- last <- 1
  while (last < nrow(path)) ends <- c(ends, last <- max(last + 1, reach[last]))
  ends
}

# The terms v^a / a! of exp(sum(v)), or with `plain` the powers v^a alone: a column for each a.
series_terms <- function(v, plain = FALSE) {
  terms <- list(rep(1, nrow(v)))
  degrees <- 0
  for (k in seq_len(ncol(v))) {
    latest <- seq_along(terms)
    for (power in seq_len(series_degree)) {
      latest <- latest[degrees[latest] < series_degree]
      added <- lapply(terms[latest], `*`, if (plain) v[, k] else v[, k] / power)
      degrees <- c(degrees, degrees[latest] + 1)
      latest <- length(terms) + seq_along(added)
      terms <- c(terms, added)
    }
  }
  do.call(cbind, terms)
}

# The series' coefficients, a row for each block: the integral of each term about the block's
# middle, along the path and back by the straight line. Three Gauss points a step make it exact.
detours <- function(path, ends, target) {
  first <- ends[-length(ends)]
  last <- ends[-1]
  middle <- (path[first, , drop = FALSE] + path[last, , drop = FALSE]) / 2
  steps <- which(diff(path[, target]) > 0)
  from <- c(steps, last)
  to <- c(steps + 1, first)
  block <- c(findInterval(steps, ends), seq_along(last))
  coefficients <- 0 * series_terms(middle)
  for (i in in_pieces(length(from), ncol(coefficients))) {
    step <- path[to[i], , drop = FALSE] - path[from[i], , drop = FALSE]
    centre <- middle[block[i], , drop = FALSE] - path[from[i], , drop = FALSE] - step / 2
    side <- sqrt(0.15) * step
    terms <- 8 * series_terms(centre) +
      5 * (series_terms(centre - side) + series_terms(centre + side))
    at <- sort(unique(block[i]))
    coefficients[at, ] <- coefficients[at, ] + rowsum(terms * (step[, target] / 18), block[i])
  }
  coefficients[last - first == 1, ] <- 0
  coefficients
}

# Each row's `risk` at the asked times. The derivative of a risk by an earlier block's step of
# cause k is relative[, k] * (slopes[[k]] - risk), where `slopes` have a column for each block.
block_risks <- function(blocks, log_risk, target, with_slopes) {
  # Beyond this a row's first step is certain to end it, and only the ratios of its risks count.
  largest <- log_risk[cbind(seq_len(nrow(log_risk)), max.col(log_risk, "first"))]
  relative <- exp(log_risk - pmax(largest - 100, 0))
  hazard <- tcrossprod(relative, blocks$steps) + 1e-300
  left <- exp(tcrossprod(-relative, blocks$before))
  share <- -expm1(-hazard) / hazard
  own <- outer(relative[, target], blocks$steps[, target])
  gains <- own * share
  if (!is.null(blocks$series)) {
    detour <- tcrossprod(relative[, target] * series_terms(relative, TRUE), blocks$series)
    gains <- gains + exp(-hazard / 2) * detour
  }
  totals <- running_by_row(left * gains)
  found <- list(risk = pmin(pmax(after_blocks(totals, blocks$passed), 0), 1), relative = relative)
  if (with_slopes) {
    bend <- (exp(-hazard) - share) / hazard
    bend[hazard < 1e-7] <- -0.5
    found$slopes <- rep(list(totals + left * own * bend), ncol(relative))
    found$slopes[[target]] <- found$slopes[[target]] + left * share
  }
  found
}

running_by_row <- function(x) {
  total <- x[, 1]
  for (j in seq_len(ncol(x))[-1]) x[, j] <- total <- total + x[, j]
  x
}

after_blocks <- function(totals, passed) {
  totals[, pmax(passed, 1), drop = FALSE] * rep(passed > 0, each = nrow(totals))
}

# Steps after the last block get the next number.
block_of_steps <- function(baseline, blocks) {
  findInterval(baseline$time, blocks$time, left.open = TRUE) + 1
}

competing_risks <- function(hazards, group, times, se_fit) {
  blocks <- hazard_blocks(group$baselines, times, hazards$target)
  spread <- if (se_fit) block_variances(hazards, group$baselines, blocks)
  risk <- variance <- matrix(0, length(group$at), length(times))
  for (i in in_pieces(nrow(risk), length(blocks$time) + NCOL(blocks$series))) {
    found <- block_risks(blocks, group$log_risk[i, , drop = FALSE], hazards$target, se_fit)
    risk[i, ] <- found$risk
    x <- lapply(group$x, function(x) x[i, , drop = FALSE])
    for (j in if (se_fit) which(blocks$passed > 0)) {
      variance[i, j] <- incidence_variances(hazards, blocks, spread, found, x, j)
    }
  }
  list(cumhaz = -log1p(-risk), variance = variance)
}

# The covariance of all causes' block steps with the coefficients held fixed (`own`), theirs with
# the coefficients (`shared`), and each cause's `xbar` by block.
block_variances <- function(hazards, baselines, blocks) {
  by_block <- function(name) {
    lapply(baselines, function(baseline) {
      totals <- totals_of_first(baseline[[name]], findInterval(blocks$time, baseline$time))
      diff(rbind(numeric(NCOL(totals)), as.matrix(totals)))
    })
  }
  width <- length(blocks$time) * length(baselines)
  spread <- list(xbar = by_block("xbar"), shared = matrix(0, width, ncol(hazards$variance)))
  if (!hazards$is_robust) {
    return(c(spread, list(own = diag(unlist(by_block("varhaz")), width))))
  }
  spread$own <- 0
  influences <- lapply(baselines, function(baseline) {
    baseline$influence(outer(block_of_steps(baseline, blocks), seq_along(blocks$time), `==`))
  })
  rows <- sort(unique(unlist(lapply(baselines, `[[`, "rows"))))
  places <- lapply(baselines, function(baseline) match(rows, baseline$rows))
  units <- if (is.null(hazards$units)) rows else hazards$units[rows]
  # A unit's rows stay in one piece.
  for (i in split(seq_along(rows), as.integer(match(units, unique(units)) %/% (1e6 / width)))) {
    by_row <- Map(function(influence, place) {
      values <- influence(place[i])
      values[is.na(place[i]), ] <- 0
      values
    }, influences, places)
    found <- unit_influence(hazards, do.call(cbind, by_row), rows[i])
    spread$own <- spread$own + crossprod(found$values)
    spread$shared <- spread$shared +
      crossprod(found$values, hazards$unit_dfbeta[found$units, , drop = FALSE])
  }
  spread
}

# The delta method, at the `j`th asked time.
incidence_variances <- function(hazards, blocks, spread, found, x, j) {
  earlier <- seq_len(blocks$passed[j])
  by_steps <- lapply(seq_along(x), function(k) {
    found$relative[, k] * (found$slopes[[k]][, earlier, drop = FALSE] - found$risk[, j])
  })
  by_beta <- matrix(0, nrow(found$risk), ncol(hazards$variance))
  for (k in seq_along(x)) {
    gradient <- c(by_steps[[k]] %*% blocks$steps[earlier, k]) * x[[k]] -
      by_steps[[k]] %*% spread$xbar[[k]][earlier, , drop = FALSE]
    by_beta <- by_beta + gradient %*% coefficient_places(hazards, k)
  }
  by_steps <- do.call(cbind, by_steps)
  used <- which(row(blocks$steps) <= blocks$passed[j])
  combination_variances(by_steps, spread$own[used, used]) +
    2 * rowSums(by_steps %*% spread$shared[used, , drop = FALSE] * by_beta) +
    combination_variances(by_beta, hazards$variance)
}

# A row for each of a cause's columns, which marks its coefficient. Causes may have some in common.
coefficient_places <- function(hazards, k) {
  diag(ncol(hazards$variance))[hazards$causes[[k]]$index, , drop = FALSE]
}
