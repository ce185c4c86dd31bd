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
  design$by_row <- names(which(lengths(design[c("strata", "weights", "offset", "clusters")]) > 0))
  design$may_tie <- FALSE
  time <- design$y[, 1]
  sorted <- order(if (is.null(design$strata)) time else design$strata, time)
  design <- design_of_rows(design, sorted)
  design$rows <- which(model$keep)[sorted]
  design$ties <- ties
  design$control <- do.call(survival::coxph.control, options[tuning])
  design$may_tie <- design$control$timefix && ties_depend_on_rows(design$y)
  if (design$control$timefix && !design$may_tie) design$y <- mended_matrix(design$y)
  design
}

# aeqSurv() ties a run of close times, by a tolerance that grows with the mean time. Only a run that
# is wider than the least tolerance can be tied on some rows and not on others.
ties_depend_on_rows <- function(y) {
  times <- sort(unique(c(y[, -ncol(y)])))
  starts_run <- c(TRUE, diff(times) > tie_tolerance * max(1, abs(times)))
  any(times - times[starts_run][cumsum(starts_run)] > tie_tolerance)
}

mended_matrix <- function(y) unclass(survival::aeqSurv(structure(y, class = "Surv")))

design_of_rows <- function(design, rows) {
  design$x <- design$x[rows, , drop = FALSE]
  design$y <- design$y[rows, , drop = FALSE]
  for (name in design$by_row) design[[name]] <- design[[name]][rows]
  if (design$may_tie) design$y <- mended_matrix(design$y)
  design
}

fit_loop_design <- function(design, resid = FALSE) {
  fit_cox_design(design, design$ties, control = design$control, resid = resid)
}
