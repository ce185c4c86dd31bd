# Clean data like the user's: the same covariates, strata and entry times, with outcomes drawn from
# the Cox model of the trusted rows and from a model of their censoring.

# A function that returns a new design at each call, made from four columns of uniform draws.
# `trusted` is in the original order of the rows.
clean_data_sampler <- function(design, trusted = rep(TRUE, nrow(design$x))) {
  trusted <- trusted[design$row]
  lp <- log_risk(design, trusted_fit(design, trusted)$coefficients)
  lp <- lp - stats::median(lp)
  risk <- relative_risk(lp)
  censoring <- censoring_model(design, lp)
  dying <- lapply(design$groups, function(rows) {
    use <- rows[trusted[rows]]
    c(hazard_steps(design$y[use, , drop = FALSE], risk[use]), list(risk = risk[rows]))
  })
  function(uniform) {
    for (stratum in seq_along(design$groups)) {
      rows <- design$groups[[stratum]]
      y <- design$y[rows, , drop = FALSE]
      death <- draw_times(dying[[stratum]], y, uniform[rows, 1], uniform[rows, 2])
      lost <- draw_times(censoring[[stratum]], y, uniform[rows, 3], uniform[rows, 4])
      lost <- pmin.int(lost, max(exit_time(y)))
      design$y[rows, ncol(y) - 1:0] <- c(pmin.int(death, lost), death <= lost)
    }
    sort_design(design)
  }
}

# A draw that falls on a time with ties stays there; any other is spread back towards the time
# before. So the new data are about as tied as the old.
draw_times <- function(steps, y, survival, position) {
  entry <- entry_time(y)
  time <- time_to_reach(steps, entry, -log(survival) / steps$risk)
  previous <- c(min(exit_time(y)) - 1, steps$time)[step_at(steps, time, before = TRUE)]
  spread <- time - position * (time - pmax.int(previous, entry))
  ifelse(is.infinite(time) | time %in% steps$time[duplicated(steps$time)], time, spread)
}

# The statistics of a forward search on clean data, or NULL if it collapses.
simulated_search <- function(sampler, uniform, ties, baseline, start) {
  search_from(new_search(sampler(uniform), ties, baseline), start)$path
}

simulated_least_p <- function(sampler, uniform) min(outlier_test(sampler(uniform))$adjusted)
