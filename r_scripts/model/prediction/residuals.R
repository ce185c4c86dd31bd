# Residuals. Row names stay here: Python labels the rows.

without_row_names <- function(x) {
  attributes(x) <- if (is.matrix(x)) {
    list(dim = dim(x), dimnames = if (!is.null(colnames(x))) list(NULL, colnames(x)))
  }
  x
}

# R writes out a fit's row names when they are first used, and then carries them through each step.
without_row_labels <- function(fit) {
  for (part in intersect(c("residuals", "weights"), names(fit))) names(fit[[part]]) <- NULL
  if (!is.null(fit[["y"]])) rownames(fit$y) <- NULL
  fit
}

# A fit saved with na.exclude would pad its results; Python does that for every fit.
unpadded <- function(fit) {
  if (!is.null(fit$na.action)) class(fit$na.action) <- "omit"
  fit
}

# `model` is needed for partial residuals alone.
residuals_of <- function(fit, type, options, model = NULL) {
  fit <- unpadded(fit)
  by_event <- type %in% c("schoenfeld", "scaledsch")
  values <- if (inherits(fit, "survreg")) {
    survreg_residuals(fit, type, options)
  } else {
    cox_residuals(fit, type, options, model)
  }
  list(
    values = without_row_names(values),
    times = if (by_event) as.numeric(if (is.matrix(values)) rownames(values) else names(values))
  )
}

survivals_residuals <- function(fit, type, options) {
  if (!inherits(fit, "coxphms")) fit <- without_row_labels(fit)
  do.call(exact_residuals, c(list(quote(fit), type = type), options))
}

cox_residuals <- function(fit, type, options, model) {
  refuse_tt(fit, "residuals")
  if (!type %in% c("martingale", "deviance")) require_coefficients(fit, paste(type, "residuals"))
  if (!type %in% c("martingale", "deviance", "partial")) {
    refuse_exact(fit, paste(type, "residuals"))
  }
  refuse_if_unmended(
    "weighted_schoenfeld", type %in% c("schoenfeld", "scaledsch") && !is.null(fit$weights)
  )
  if (is.null(fit$residuals)) require_data()
  if (inherits(fit, "coxphms")) {
    return(multi_state_residuals(fit, type, options))
  }
  if (type == "partial") {
    martingale <- survivals_residuals(fit, "martingale", options)
    return(martingale + predictions_of(fit, model, NULL, "terms", FALSE, list())$fit)
  }
  survivals_residuals(fit, type, options)
}

multi_state_residuals <- function(fit, type, options) {
  refuse_if_unmended("multi_state_residuals")
  is_weighted <- !is.null(fit$weights) && c(options$weighted, startsWith(type, "dfbeta"))[1]
  is_lacking <- switch(type,
    martingale = anyDuplicated(fit$smap[1, ]) > 0 || any(colSums(fit$cmap) == 0),
    schoenfeld = , scaledsch = is_weighted,
    score = , dfbeta = , dfbetas = length(fit$coefficients) == 1,
    TRUE
  )
  if (is_lacking) {
    option_error(
      "survival has no right ", type, " residuals for this multi-state model. Fit each transition ",
      "by itself."
    )
  }
  options$weighted <- FALSE # survival would take other rows' weights
  values <- survivals_residuals(fit, type, options)
  if (is_weighted) values * stats::model.weights(stats::model.frame(fit)) else values
}

survreg_residuals <- function(fit, type, options) {
  if (type %in% c("response", "deviance", "working")) {
    return(survivals_residuals(fit, type, options))
  }
  found <- likelihood_derivatives(fit)
  weights <- if (isTRUE(options$weighted) && !is.null(fit$weights)) fit$weights else 1
  if (type == "matrix") {
    return(found * weights)
  }
  scale <- fit$scale[scale_groups(fit)]
  derivatives <- switch(type,
    ldresp = by_parameter(fit, found[, "ddg"] * scale, found[, "dsg"] * scale),
    ldshape = by_parameter(fit, found[, "dsg"], found[, "dds"]),
    by_parameter(fit, found[, "dg"], found[, "ds"])
  )
  variance <- model_variance(fit)
  wanted <- seq_len(if (isFALSE(options$rsigma)) length(fit$coefficients) else nrow(variance))
  derivatives <- derivatives[, wanted, drop = FALSE]
  changes <- unname(derivatives %*% variance[wanted, wanted, drop = FALSE])
  weights * switch(type,
    dfbeta = changes,
    dfbetas = changes / rep(sqrt(diag(variance)[wanted]), each = nrow(changes)),
    rowSums(changes * derivatives)
  )
}

model_variance <- function(fit) as.matrix(if (is.null(fit$naive.var)) fit$var else fit$naive.var)

refuse_tt <- function(fit, what) {
  if (!is.null(attr(fit$terms, "specials")$tt)) {
    option_error(
      "A model with a tt() term has no ", what, ". Cut follow-up into periods with ",
      "pb.surv_split(), and write the term as an ordinary one."
    )
  }
}

refuse_exact <- function(fit, what) {
  if (fit$method == "exact") {
    option_error("survival has no ", what, " for exact ties. Fit again with ties=\"efron\".")
  }
}

require_coefficients <- function(fit, what) {
  if (all(is.na(fit$coefficients))) option_error("A model without coefficients has no ", what, ".")
}
