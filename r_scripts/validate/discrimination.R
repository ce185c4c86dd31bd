# Whether higher risks go with earlier events. `rows` are as in censoring.R.

# Ranks from 1. Equal rows can get risks that differ in the last bits, so those are tied.
risk_ranks <- function(risk) {
  rising <- order(risk, method = "radix")
  sorted <- risk[rising]
  rank <- integer(length(risk))
  rank[rising] <- cumsum(c(TRUE, diff(sorted) > 1e-13 * sorted[-1]))
  list(rank = rank, rising = rising, ends = cumsum(tabulate(rank)))
}

# For each rank, the share of the weight that is at or below it.
share_up_to <- function(weight, ranks) cumsum(weight[ranks$rising])[ranks$ends] / sum(weight)

# Cases have had the event by the horizon. Everyone else is a control, also after a competing event.
area_under_roc <- function(ranks, rows) {
  cases <- rows$known * rows$is_case
  controls <- rows$known - cases
  share_below <- function(weight) {
    shares <- share_up_to(weight, ranks)
    ((shares + just_before(shares, 0)) / 2)[ranks$rank]
  }
  beaten <- share_below(controls)
  estimate <- sum(cases * beaten) / sum(cases)
  list(estimate = estimate, influence = function() {
    of_cases <- cases / sum(cases) * (beaten - estimate)
    of_controls <- controls / sum(controls) * (1 - share_below(cases) - estimate)
    with_censoring_influence(of_cases + of_controls, rows)
  })
}

# As Wolbers and others define it, a subject with a competing event never has the event.
harrell_concordance <- function(ranks, rows) {
  place <- time_places(rows)
  place[rows$status == 2] <- max(place) + 1
  concordance_statistic(Surv(place, rows$is_case), ranks$rank, rows$weight)
}

# As in survival, the errors take the censoring curve as known.
uno_concordance <- function(ranks, rows) {
  place <- time_places(rows)
  competing <- which(rows$status == 2 & rows$time <= rows$horizon)
  if (!length(competing)) {
    return(concordance_statistic(
      Surv(place, rows$is_case), ranks$rank, rows$weight, timewt = "n/G2"
    ))
  }
  # survival weights a pair by the product of its rows' weights. So each case gets two copies, at
  # risk for an instant: one meets those still followed, and one those with earlier competing
  # events. The second set is moved to later times, to keep the two apart.
  cases <- which(rows$is_case)
  shift <- max(place) + 1
  row <- c(seq_along(place), cases, competing, cases)
  part <- rep(1:4, c(length(place), length(cases), length(competing), length(cases)))
  event <- place[cases]
  y <- Surv(
    c(0 * place, event - 0.5, shift + place[competing], shift + event - 0.5),
    c(place - rows$is_case / 2, event, rep(2 * shift, length(competing)), shift + event),
    part == 2 | part == 4
  )
  weight <- rows$weight[row] * rows$inflation[row]^c(0, 2, 1, 1)[part]
  concordance_statistic(y, ranks$rank[row], weight, cluster = row)
}

# The times as whole numbers in the same order, with one place for all that are past the horizon.
time_places <- function(rows) {
  cumsum(c(1, diff(rows$time) > 0 & rows$time[-length(rows$time)] <= rows$horizon))
}

concordance_statistic <- function(y, rank, weight, ...) {
  found <- survival::concordancefit(
    y, rank, weights = weight, reverse = TRUE, influence = 1, timefix = FALSE, ...
  )
  list(estimate = unname(found$concordance), influence = function() unname(found$dfbeta))
}
