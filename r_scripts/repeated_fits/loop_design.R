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
  design$is_direct <- is_pinned_survival() && ncol(design$y) == 2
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

# coxph.fit() spends half its time on sorting the rows and on what it returns. This gives its call
# of the compiled routine, for sorted rows, as a function of the covariates. That returns NULL
# where coxph.fit() would have anything to remark.
sorted_fitter <- function(design) {
  if (!design$is_direct) {
    return(function(x) NULL)
  }
  routine <- survival:::Ccoxfit6
  control <- design$control
  time <- design$y[, 1]
  status <- as.integer(design$y[, 2])
  offset <- if (is.null(design$offset)) numeric(length(time)) else as.double(design$offset)
  weights <- if (is.null(design$weights)) rep.int(1, length(time)) else as.double(design$weights)
  strata <- design$strata
  ends <- if (is.null(strata)) integer(length(time)) else as.integer(strata != c(strata[-1], 0L))
  function(x) {
    size <- dim(x)[2]
    fit <- .Call(
      routine, as.integer(control$iter.max), time, status, x, offset, weights, ends,
      as.integer(design$ties == "efron"), control$eps, control$toler.chol, numeric(size),
      rep.int(1L, size)
    )
    dim(fit$imat) <- c(size, size)
    step <- abs(fit$u %*% fit$imat)
    has_settled <- all(step <= control$eps | step <= control$toler.inf * abs(fit$coef))
    if (fit$flag == size && isTRUE(has_settled)) list(coefficients = fit$coef, var = fit$imat)
  }
}
