# Repairs of survival's results. The exported script holds a copy of those that it needs, so they
# use only survival, R's own packages and each other.

# With a penalised term, coxph() accumulates the hazard across strata. A model with the fit's linear
# predictor as its offset has the same residuals, and does not.
with_stratified_residuals <- function(fit) {
  frame <- model.frame(fit)
  rows <- data.frame(y = frame[[1]], lp = fit$linear.predictors, w = 1)
  if (!is.null(fit$weights)) rows$w <- fit$weights
  rows$group <- strata(frame[untangle.specials(fit$terms, "strata")$vars])
  fit$residuals[] <- residuals(coxph(
    y ~ offset(lp - mean(lp)) + strata(group), rows,
    weights = rows$w, ties = fit$method, timefix = !isFALSE(fit$timefix), robust = FALSE
  ))
  fit
}

# coxph() can update an aliased term's coefficient before it detects the aliasing, and then reports
# it as NA. This moves its part of the linear predictor to the terms that it is a combination of.
with_aliased_terms_absorbed <- function(fit) {
  frame <- model.frame(fit)
  x <- model.matrix(fit, frame)
  known <- if (is.null(model.offset(frame))) 0 else model.offset(frame)
  if (!is.null(fit$frail)) {
    column <- fit$assign[[names(which(fit$pterms == 2))]]
    known <- known + fit$frail[factor(x[, column])]
    x <- x[, -column, drop = FALSE]
  }
  stratum <- frame[untangle.specials(fit$terms, "strata")$vars]
  stratum <- if (length(stratum)) strata(stratum) else numeric(nrow(x))
  within <- function(values) values - ave(values, stratum)
  # A penalised fit may also miss that a column is constant within strata.
  is_flat <- apply(x, 2, function(column) max(abs(within(column))) <= 1e-12 * max(abs(column)))
  missed <- which(is_flat & diag(fit$var) * apply(x, 2, var) > 1e8 & !is.na(fit$coefficients))
  fit$coefficients[missed] <- NA
  fit$var[missed, ] <- fit$var[, missed] <- 0
  for (term in seq_along(fit$df)) {
    columns <- fit$assign2[[term]]
    if (is.na(fit$df[term]) || fit$pterms[term] == 0 && any(columns %in% missed)) {
      fit$df[term] <- sum(!is.na(fit$coefficients[columns]))
    }
  }
  estimated <- !is.na(fit$coefficients)
  if (!any(estimated)) {
    return(fit)
  }
  used <- x[, estimated, drop = FALSE]
  lost <- within(fit$linear.predictors - known - c(used %*% fit$coefficients[estimated]))
  change <- lm.fit(apply(used, 2, within), lost)
  if (max(abs(lost)) < 1e-9 && !length(missed) || max(abs(change$residuals)) > 1e-6) {
    return(fit)
  }
  beta <- fit$coefficients[estimated] + replace(change$coefficients, is.na(change$coefficients), 0)
  fit$coefficients[estimated] <- beta
  fit$linear.predictors[] <- c(used %*% beta) - sum(fit$means[estimated] * beta) + known
  fit$wald.test <- coxph.wtest(fit$var[estimated, estimated], beta)$test
  fit
}

without_estimates <- function(fit) {
  fit$coefficients[] <- NA
  fit$var[] <- 0
  if (!is.null(fit$naive.var)) fit$naive.var[] <- fit$rscore <- 0
  fit$score <- fit$wald.test <- 0
  fit
}

# For exact ties in (start, stop] data coxph() returns a bare list.
as_exact_fit <- function(fit) {
  fit$method <- "exact"
  fit$linear.predictors <- c(fit$linear.predictors)
  structure(fit, class = "coxph")
}

# The residuals of an exact fit are Breslow's.
with_null_rows_in_order <- function(fit) {
  call <- fit$call
  call$ties <- "breslow"
  parts <- c("linear.predictors", "residuals")
  fit[parts] <- eval(call, environment(fit$terms))[parts]
  fit
}

with_offset_in_predictors <- function(fit) {
  frame <- model.frame(fit)
  beta <- replace(fit$coefficients, is.na(fit$coefficients), 0)
  fit$linear.predictors <- c(model.matrix(fit, frame) %*% beta) + model.offset(frame)
  fit
}

# The null model of a parametric fit, fitted again from the starting values `init`.
with_null_model <- function(fit, init) {
  frame <- model.frame(fit)
  rows <- data.frame(y = fit$y, o = 0, w = 1, group = scale_groups(fit))
  if (!is.null(model.offset(frame))) rows$o <- model.offset(frame)
  if (!is.null(fit$weights)) rows$w <- fit$weights
  call <- quote(survreg(y ~ offset(o) + strata(group), rows, weights = w, init = init))
  call$toler.chol <- 1e-40
  given <- intersect(c("scale", "parms"), names(fit$call))
  call$dist <- fit$dist
  call[given] <- as.list(fit$call)[given]
  null <- eval(call)
  fit$loglik[1] <- null$loglik[2]
  fit$icoef[] <- c(null$coefficients, log(null$scale))
  fit
}

# The position in fit$scale of each row's scale.
scale_groups <- function(fit) {
  if (length(fit$scale) == 1) {
    return(rep(1L, length(fit$linear.predictors)))
  }
  as.integer(strata(model.frame(fit)[untangle.specials(fit$terms, "strata")$vars]))
}

# Each row's log-likelihood and its derivatives. For an interval-censored row survival has the wrong
# sign on the derivative by log scale, which enters two others, and lacks a factor in the mixed one.
likelihood_derivatives <- function(fit) {
  found <- residuals(fit, "matrix")
  rows <- if (attr(fit$y, "type") == "interval") which(fit$y[, 3] == 3)
  if (length(rows)) {
    dg <- found[rows, "dg"]
    ds <- -found[rows, "ds"]
    scale <- fit$scale[scale_groups(fit)[rows]]
    found[rows, "ds"] <- ds
    found[rows, "dds"] <- found[rows, "dds"] - 2 * ds
    found[rows, "dsg"] <- (found[rows, "dsg"] + dg * (1 - ds)) / scale - dg * (1 + ds)
  }
  found
}

# A row for each observation and a column for each parameter, from the derivatives by the linear
# predictor and by the log scale.
by_parameter <- function(fit, by_predictor, by_scale) {
  x <- if (is.null(fit[["x"]])) model.matrix(fit, model.frame(fit)) else fit[["x"]]
  scales <- seq_len(nrow(fit$var) - ncol(x))
  cbind(by_predictor * x, by_scale * outer(scale_groups(fit), scales, `==`))
}

with_robust_variance <- function(fit) {
  found <- likelihood_derivatives(fit)
  dfbeta <- by_parameter(fit, found[, "dg"], found[, "ds"]) %*% fit$naive.var
  if (!is.null(fit$weights)) dfbeta <- dfbeta * fit$weights
  cluster <- model.frame(fit)[["(cluster)"]]
  fit$var[] <- crossprod(if (is.null(cluster)) dfbeta else rowsum(dfbeta, cluster))
  fit
}

# With a list of formulas, coxph() drops incomplete rows but not their clusters. It has none to
# drop if the subset has left them out.
with_clusters_kept <- function(fit, data, fitter = coxph) {
  if (is.null(fit$na.action)) {
    return(fit)
  }
  call <- fit$call
  call$subset <- rownames(data) %in% rownames(model.frame(fit))
  parts <- intersect(c("var", "rscore", "wald.test", "concordance", "n", "n.id"), names(fit))
  fit[parts] <- suppressWarnings(eval(call, list(coxph = fitter), environment(fit$terms)))[parts]
  structure(fit, deferred = NULL)
}

# See ids_between_moves().
with_whole_subjects_counted <- function(fit) {
  fit$n.id <- length(unique(floor(model.frame(fit)[["(id)"]])))
  fit
}
