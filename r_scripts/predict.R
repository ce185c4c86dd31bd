# Residuals and predictions. Row names stay here: Python labels the rows.

without_row_names <- function(x) {
  if (is.matrix(x)) {
    matrix(x, nrow(x), dimnames = if (!is.null(colnames(x))) list(NULL, colnames(x)))
  } else {
    as.vector(x)
  }
}

# A fit saved with na.exclude would pad its results; Python does that for every fit.
unpadded <- function(fit) {
  if (!is.null(fit$na.action)) class(fit$na.action) <- "omit"
  fit
}

residuals_of <- function(fit, type, options) {
  by_event <- type %in% c("schoenfeld", "scaledsch")
  if (by_event && !is.null(fit$weights) && utils::packageVersion("survival") < "3.8.10") {
    option_error(
      "Schoenfeld residuals of a weighted fit are wrong in this version of survival. ",
      "Version 3.8-10 fixed them: update it, or use the managed runtime."
    )
  }
  fit <- unpadded(fit)
  values <- do.call(stats::residuals, c(list(quote(fit), type = type), options))
  list(
    values = without_row_names(values),
    times = if (by_event) as.numeric(if (is.matrix(values)) rownames(values) else names(values))
  )
}

predictions_of <- function(fit, model, newdata, type, se_fit, options) {
  fit <- unpadded(fit)
  if (!is.null(newdata)) {
    ready <- with_new_data(fit, model, newdata)
    fit <- ready$fit
    newdata <- ready$data
  }
  found <- predict_on(fit, model, newdata, c(list(type = type, se.fit = se_fit), options))
  lapply(if (se_fit) found[c("fit", "se.fit")] else list(fit = found), without_row_names)
}

predict_on <- function(fit, ...) {
  if (inherits(fit, "survreg")) predict_survreg(fit, ...) else predict_coxph(fit, ...)
}

call_predict <- function(fit, newdata, options) {
  arguments <- c(list(quote(fit)), if (!is.null(newdata)) list(newdata = quote(newdata)), options)
  do.call(stats::predict, arguments)
}

has_strata_and_frailty <- function(fit) {
  !is.null(fit$frail) && !is.null(attr(fit$terms, "specials")$strata)
}

predict_coxph <- function(fit, model, newdata, options) {
  if (has_strata_and_frailty(fit) && options$type != "terms" &&
        !identical(options$reference, "sample")) {
    option_error(
      "survival cannot centre a fit with both strata and frailty within strata. ",
      "Pass reference=\"sample\"."
    )
  }
  if (inherits(fit, "coxphms")) {
    return(predict_transitions(fit, newdata, options))
  }
  if (is.null(newdata)) {
    # With a frailty, predict() forgets which rows were dropped before it rebuilds their frame.
    if (!is.null(fit$frail)) fit$model <- stats::model.frame(fit)
    return(call_predict(fit, NULL, options))
  }
  if (options$type %in% c("expected", "survival")) {
    fit$coefficients[is.na(fit$coefficients)] <- 0
    fit <- with_event_status(fit)
  }
  on_complete_rows(fit, newdata, options)
}

# A column for each transition.
predict_transitions <- function(fit, newdata, options) {
  if (isTRUE(options$se.fit) || !options$type %in% c("lp", "risk")) {
    option_error(
      "For a multi-state model survival predicts only \"lp\" and \"risk\", with no standard ",
      "errors. pb.survfit(fit, newdata=...) gives the probability of each state."
    )
  }
  options$reference <- c(options$reference, "sample")[1]
  if (is.null(newdata)) {
    return(call_predict(fit, NULL, options))
  }
  complete <- stats::complete.cases(newdata)
  found <- call_predict(fit, newdata[complete, , drop = FALSE], options)
  found[match(seq_along(complete), which(complete)), , drop = FALSE]
}

fitted_values <- function(fit, model) {
  has_se <- length(fit$coefficients) > 0 && is.null(fit$frail) && !inherits(fit, "coxphms")
  found <- predictions_of(fit, model, NULL, "lp", has_se, usable_centring(fit))
  if (!has_se) found$se.fit <- rep(NA_real_, NROW(found$fit))
  found
}

usable_centring <- function(fit) if (has_strata_and_frailty(fit)) list(reference = "sample")

# predict() does not use the status, but needs Surv() to accept it.
with_event_status <- function(fit) {
  parts <- outcome_parts(attr(fit$terms, "predvars")[[2]])
  parts$event <- call("rep_len", 1, call("length", parts$time))
  attr(fit$terms, "predvars")[[2]] <- as.call(c(quote(Surv), parts))
  fit
}

# Incomplete rows are left out and put back as NA, since predict() mishandles a missing stratum.
on_complete_rows <- function(fit, newdata, options) {
  found <- call_predict(fit, newdata, c(options, na.action = stats::na.exclude))
  as_rows(found, nrow(newdata))
}

# R drops the dimensions of one row's quantiles.
as_rows <- function(found, rows) {
  if (is.list(found)) {
    return(lapply(found, as_rows, rows))
  }
  if (is.matrix(found) || length(found) == rows) found else matrix(found, rows)
}

predict_survreg <- function(fit, model, newdata, options) {
  if (is.null(newdata)) {
    if (!options$se.fit || is.null(model$data) || length(fit$linear.predictors) <= chunk_rows) {
      return(call_predict(fit, NULL, options))
    }
    newdata <- kept(model, model$data)
  }
  fit$coefficients[is.na(fit$coefficients)] <- 0
  chunks <- if (options$se.fit && options$type %in% c("lp", "link", "linear", "response")) {
    split(seq_len(nrow(newdata)), (seq_len(nrow(newdata)) - 1) %/% chunk_rows)
  }
  if (length(chunks) < 2) {
    return(with_offset(on_complete_rows(fit, newdata, options), fit, newdata, options))
  }
  parts <- lapply(chunks, function(rows) {
    predict_survreg(fit, model, newdata[rows, , drop = FALSE], options)
  })
  joined <- function(name) unlist(lapply(parts, `[[`, name), use.names = FALSE)
  list(fit = joined("fit"), se.fit = joined("se.fit"))
}

# predict.survreg() builds a rows-by-rows matrix for these standard errors.
chunk_rows <- 1000

# predict.survreg() leaves the offset out for new data, though not for the fit's own rows.
with_offset <- function(found, fit, newdata, options) {
  positions <- attr(fit$terms, "offset")
  if (is.null(positions) || options$type == "terms") {
    return(found)
  }
  offsets <- as.list(attr(fit$terms, "predvars"))[positions + 1]
  offset <- Reduce(`+`, lapply(offsets, evaluate_in, newdata))
  is_time <- options$type %in% c("response", "quantile") &&
    !is.null(survival::survreg.distributions[[fit$dist]]$itrans)
  if (!options$se.fit) {
    return(if (is_time) found * exp(offset) else found + offset)
  }
  if (is_time) lapply(found, `*`, exp(offset)) else Map(`+`, found, list(offset, 0))
}
