# A penalty biases a spline towards a straight line, so intervals about its estimate are too wide
# where the curve is straight and too narrow where it bends. They are centred instead on the
# estimate less its estimated bias, with that difference's own variance.

# The second derivative of the pspline() penalties by all of the fit's parameters.
spline_penalty <- function(fit, model) {
  penalty <- 0 * model_variance(fit)
  for (name in names(fit$history)) {
    basis <- model$frame[[name]]
    if (!inherits(basis, "pspline")) next
    # After a search, `theta` is the value that would have been tried next.
    tried <- rbind(fit$history[[name]]$history)
    theta <- if (length(tried)) tried[nrow(tried), 1] else fit$history[[name]]$theta
    own <- fit$assign2[[name]]
    penalty[own, own] <- attr(basis, "pparm") * theta / (1 - theta)
  }
  penalty
}

# The variance of a penalised fit over repeated samples. survival's `var2` holds frailties fixed,
# which would leave out the variation between groups.
sampling_variance <- function(fit, model) {
  if (!is.null(fit$naive.var)) {
    return(fit$var)
  }
  if (!any(vapply(frame_variables(model), is_frailty, NA))) {
    return(fit$var2)
  }
  fit$var - fit$var %*% spline_penalty(fit, model) %*% fit$var
}

# For the `rows` of `x` that a pspline() moves: the `centre` of each interval, and its `variance`.
bias_corrected <- function(fit, model, x) {
  penalty <- spline_penalty(fit, model)
  own <- seq_len(ncol(x))
  rows <- which(rowSums(abs(x[, diag(penalty)[own] > 0, drop = FALSE])) > 0)
  if (!length(rows)) {
    return(NULL)
  }
  step <- (model_variance(fit) %*% penalty)[own, own]
  x <- x[rows, , drop = FALSE] %*% (diag(ncol(x)) + step)
  list(
    rows = rows, centre = c(x %*% estimable_coefficients(fit)),
    variance = combination_variances(x, sampling_variance(fit, model)[own, own])
  )
}
