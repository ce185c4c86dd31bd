# A Cox model's design, made once and then fitted to many choices of its rows.

# NULL unless survival's fitting routine alone gives what coxph() would, bar a robust variance.
# The rows are sorted by stratum and time, and `rows` are their positions in the data.
loop_design <- function(model, options) {
  ties <- c(options$ties, "efron")[1]
  tuning <- names(options) %in% names(formals(survival::coxph.control))
  if (!is_plain_cox(model) || ties == "exact" || has_extreme_offset(model) ||
        !all(tuning | names(options) %in% c("ties", "robust"))) {
    return(NULL)
  }
  design <- cox_design(model, timefix = FALSE)
  design$y <- matrix(design$y, nrow(design$y))
  design$clusters <- clusters_of(model)
  design$rows <- which(model$keep)
  time <- design$y[, 1]
  design <- design_of_rows(design, order(if (is.null(design$strata)) time else design$strata, time))
  design$ties <- ties
  design$control <- do.call(survival::coxph.control, options[tuning])
  design$may_tie <- design$control$timefix && may_tie(design$y)
  design
}

# Which times are tied by rounding depends on the rows, but only if some are this close.
may_tie <- function(y) {
  times <- sort(unique(c(y[, -ncol(y)])))
  any(diff(times) <= tie_tolerance * max(1, abs(times)))
}

design_of_rows <- function(design, rows) {
  design$x <- design$x[rows, , drop = FALSE]
  design$y <- design$y[rows, , drop = FALSE]
  for (name in c("strata", "weights", "offset", "clusters", "rows")) {
    design[[name]] <- design[[name]][rows]
  }
  if (isTRUE(design$may_tie)) {
    design$y <- unclass(survival::aeqSurv(structure(design$y, class = "Surv")))
  }
  design
}

fit_loop_design <- function(design, resid = FALSE) {
  fit_cox_design(design, design$ties, control = design$control, resid = resid)
}
