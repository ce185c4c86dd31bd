# Repairs of survfit()'s results. As with those in repairs.R, the exported script holds a copy.

# With several curves, survfit() skips the time of an event after which the same id stays at risk.
# Each event here ends its id, so no such time is left.
spell_ids <- function(y, id) numbered_spells(id, order(id, y[, 2]), y[, 3] %in% 1)

# The rows behind curves that were made from `data`, with the `curve` and the independent `unit` of
# each. `row` is its position in the data.
rows_of_curves <- function(fit, data) {
  used <- c("formula", "data", "weights", "subset", "id", "cluster")
  call <- fit$call[c(1, which(names(fit$call) %in% used))]
  call[[1]] <- quote(model.frame)
  scope <- new.env()
  for (definition in attr(data, "functions")) eval(definition, scope)
  frame <- suppressWarnings(eval(call, scope))
  y <- if (isFALSE(fit$call$timefix)) frame[[1]] else aeqSurv(frame[[1]])
  variables <- names(frame)[seq_along(attr(terms(frame), "term.labels")) + 1]
  units <- frame[intersect(c("(cluster)", "(id)"), names(frame))]
  rows <- data.frame(
    y = y, row = match(rownames(frame), rownames(data)), weight = 1,
    unit = if (length(units)) units[[1]] else seq_len(nrow(frame)),
    curve = if (length(variables)) strata(frame[variables]) else factor(1)
  )
  if (!is.null(frame[["(weights)"]])) rows$weight <- frame[["(weights)"]]
  droplevels(rows[y[, ncol(y) - 1] >= max(-Inf, fit$call$start.time), ])
}

# A start at everybody's entry leaves out no follow-up, so the curves need not record it.
without_start_time <- function(fit) {
  fit$call$start.time <- fit$start.time <- NULL
  fit
}

with_subjects_counted <- function(fit, data, id) {
  rows <- rows_of_curves(fit, data)
  fit$n.id[fit$n > 0] <- lengths(lapply(split(data[[id]][rows$row], rows$curve), unique))
  if (!is.null(fit$n.enter)) { # a spell that goes on from an event is no new entry
    moment <- function(curve, time) paste(as.integer(curve), sprintf("%a", time))
    starts <- moment(rows$curve, rows$y[, 1])
    subject <- match(data[[id]], data[[id]])[rows$row]
    is_entry <- !paste(subject, starts) %in% paste(subject, moment(rows$curve, rows$y[, 2]))
    listed <- moment(rep(seq_along(fit$strata), fit$strata), fit$time)
    fit$n.enter <- as.vector(
      tapply(rows$weight * is_entry, factor(starts, listed), sum, default = 0)
    )
  }
  fit
}

# A robust curve's standard error is that of log S if `of_log`, and otherwise of S. survfit()
# records the opposite where stype and ctype differ, and takes its limits from that.
with_error_scale <- function(fit, of_log) {
  fit$logse <- of_log
  with_limits(fit)
}

with_arcsin_limits <- function(fit) {
  fit$conf.type <- "arcsin"
  # Sums of steps can pass 0 or 1 by a rounding error.
  fit <- with_limits(fit, pmin(pmax(fit$pstate, 0), 1))
  is_sure <- fit$std.err == 0
  fit$lower[is_sure] <- fit$upper[is_sure] <- fit$pstate[is_sure]
  fit
}

with_limits <- function(fit, estimates = fit$surv) {
  if (!is.null(fit$lower)) {
    limits <- survfit_confint(estimates, fit$std.err, fit$logse, fit$conf.type, fit$conf.int)
    fit$lower[] <- limits$lower
    fit$upper[] <- limits$upper
  }
  fit
}

# The robust standard error of each curve's restricted mean. print() and summary() give Greenwood's,
# which takes the weights for counts of independent subjects.
robust_rmean_se <- function(fit, data, horizon) {
  stype <- c(fit$call$stype, 1)[1]
  ctype <- if (stype == 2) c(fit$call$ctype, 1)[1] else 1
  error_of <- function(rows, horizon) {
    y <- rows$y
    if (!any(y[, ncol(y)] == 1 & y[, ncol(y) - 1] < horizon)) {
      return(0)
    }
    one <- do.call(survfit, list(
      y ~ 1,
      weights = rows$weight, stype = stype, ctype = ctype, se.fit = FALSE, robust = FALSE,
      timefix = FALSE
    ))
    one$model <- model.frame(y ~ 1)
    influence <- residuals(one, times = horizon, type = "auc")
    sqrt(sum(rowsum(c(influence) * rows$weight, rows$unit)^2))
  }
  rows <- rows_of_curves(fit, data)
  unname(mapply(error_of, split(rows, rows$curve), horizon))
}

# survfit() still counts a group that `start.time` has left without a curve.
without_empty_curves <- function(fit) {
  fit$n.id <- fit$n.id[fit$n > 0]
  fit$n <- fit$n[fit$n > 0]
  fit
}

# For a Turnbull curve, survfit() computes standard errors as if its imputed event times had been
# observed. It also counts one artificial row in a group with no left- or interval-censored time.
with_turnbull_errors <- function(fit, data, robust) {
  rows <- rows_of_curves(fit, data)
  sizes <- if (is.null(fit$strata)) length(fit$time) else fit$strata
  places <- split(seq_along(fit$time), rep(seq_along(sizes), sizes))
  for (k in seq_along(places)) {
    at <- places[[k]]
    own <- rows[as.integer(rows$curve) == k, ]
    status <- censoring_kinds(own$y)
    if (all(status < 2)) {
      exact <- survfit(Surv(own$y[, 1], status) ~ 1, weights = own$weight, se.fit = FALSE)
      for (part in c("surv", "n.risk", "n.event")) fit[[part]][at] <- exact[[part]]
    }
    if (!is.null(fit$std.err)) {
      found <- turnbull_covariance(own, fit$time[at], fit$surv[at], robust)
      fit$std.err[at] <- sqrt(c(0, diag(found$covariance), NaN))[found$step + 1] / fit$surv[at]
    }
  }
  fit$logse <- TRUE
  with_limits(fit)
}

# 0 for right-censored, 1 for exact, 2 for left-censored and 3 for interval-censored.
censoring_kinds <- function(y) {
  if (ncol(y) == 2) 2 - y[, 2] else replace(y[, 3], y[, 3] == 3 & y[, 1] == y[, 2], 1)
}

# The covariance of a Turnbull curve's heights after each of its steps: the inverse of their
# observed information, or the sandwich. `step` counts the steps up to each of `time`.
turnbull_covariance <- function(rows, time, surv, robust) {
  # The EM iterations leave tiny probability masses where the maximum likelihood estimate has none.
  least <- 0.01 * min(rows$weight) / sum(rows$weight)
  is_step <- -diff(c(1, surv)) > least
  steps <- time[is_step]
  heights <- c(1, surv[is_step], 0)
  free <- sum(surv[is_step] > least)
  y <- rows$y
  status <- censoring_kinds(y)
  passed <- findInterval(y[, 1], steps)
  before <- cbind(passed, passed - 1, 0, passed)[cbind(seq_along(status), status + 1)]
  after <- cbind(length(steps) + 1, passed, passed, findInterval(y[, 2], steps))
  ends <- c(before, after[cbind(seq_along(status), status + 1)])
  chance <- c(matrix(heights[ends + 1], ncol = 2) %*% c(1, -1))
  used <- ends >= 1 & ends <= free
  scores <- Matrix::sparseMatrix(
    rep(seq_along(status), 2)[used], ends[used],
    x = c(1 / chance, -1 / chance)[used], dims = c(length(status), free)
  )
  covariance <- as.matrix(Matrix::crossprod(scores, rows$weight * scores))
  if (free) covariance <- chol2inv(chol(covariance))
  if (robust && free) {
    covariance <- crossprod(rowsum(as.matrix(rows$weight * scores), rows$unit) %*% covariance)
  }
  list(covariance = covariance, step = cumsum(is_step))
}
