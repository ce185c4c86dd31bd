# survival leaves case weights out of two parts of a frailty fit: the information of a sparse term,
# and the event counts from which a gamma frailty's variance is estimated.

with_frailties_weighted <- function(model) {
  for (i in weighted_frailties(model)) {
    term <- frame_variables(model)[[i]]
    if (estimates_gamma_variance(model$frame[[i]])) {
      option_error(
        "survival leaves the weights out when it estimates a gamma frailty's variance. Use ",
        "frailty.gaussian(), or give the term `theta` or `df`."
      )
    }
    if (attr(model$frame[[i]], "sparse")) model <- with_frame(with_dense_frailty(model, term))
  }
  model
}

# Their positions in the model frame.
weighted_frailties <- function(model) {
  if (!is.null(model$columns$weights) && any(weights_of(model) != 1)) {
    which(vapply(frame_variables(model), is_frailty, NA))
  }
}

estimates_gamma_variance <- function(frailty) {
  identical(attr(frailty, "cfun"), utils::getFromNamespace("frailty.controlgam", "survival")) &&
    is.null(attr(frailty, "cparm")$theta)
}

with_dense_frailty <- function(model, term) {
  dense <- match.call(get(as.character(term[[1]])), term)
  names(dense)[2] <- ""
  dense$sparse <- FALSE
  add_note(
    restated(model, term, dense), "The frailty is fitted with sparse = FALSE, so each group's is ",
    "among the coefficients. survival's sparse method leaves the weights out of the information."
  )
}

# For a saved fit, which may lack its frame.
warn_if_frailty_unweighted <- function(fit, model) {
  is_estimated <- any(vapply(model$frame, estimates_gamma_variance, NA))
  if (any(fit$weights != 1) && (!is.null(fit$frail) || is_estimated)) {
    warning(
      "survival left the weights out of part of this frailty fit, so its numbers are wrong. ",
      "Fit it again with pb.coxph()."
    )
  }
}
