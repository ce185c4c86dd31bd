# A model's numbers as survival's fitting routines take them, for fits that skip the formula.

# The model matrix of the kept rows, without strata and clusters, and without row names.
design_matrix <- function(model, intercept = FALSE) {
  terms <- attr(model$frame, "terms")
  labels <- attr(terms, "term.labels")
  specials <- unlist(attr(terms, "specials")[c("strata", "cluster")])
  is_special <- if (length(labels)) {
    colSums(attr(terms, "factors")[specials, , drop = FALSE]) > 0 & attr(terms, "order") == 1
  }
  covariates <- .subset(model$frame, labels[!as.logical(is_special)])
  if (length(covariates) && all(vapply(covariates, is_plain_number, NA))) {
    if (intercept && attr(terms, "intercept")) covariates <- c(list("(Intercept)" = 1), covariates)
    x <- do.call(cbind, covariates)
    storage.mode(x) <- "double"
    return(kept(model, x))
  }
  if (any(is_special) && !strata_interact(model)) {
    has_intercept <- attr(terms, "intercept")
    terms <- terms[-which(is_special)]
    attr(terms, "intercept") <- has_intercept
    is_special <- FALSE
  }
  if (!intercept) attr(terms, "intercept") <- 1
  x <- stats::model.matrix(terms, model$frame)
  rownames(x) <- NULL
  unwanted <- c(if (!intercept) 0, which(as.logical(is_special)))
  x[model$keep, !attr(x, "assign") %in% unwanted, drop = FALSE]
}

is_plain_number <- function(x) is.numeric(x) && is.null(dim(x))

strata_interact <- function(model) {
  terms <- attr(model$frame, "terms")
  strata <- attr(terms, "specials")$strata
  length(strata) > 0 && any(attr(terms, "factors")[strata, attr(terms, "order") > 1] > 0)
}

has_penalty <- function(model) any(vapply(model$frame, inherits, NA, "coxph.penalty"))

has_special <- function(model, special) length(special_variables(model, special)) > 0

# Is the fit no more than its design? Then coxph.fit() or agreg.fit() gives its coefficients.
is_plain_cox <- function(model) {
  c(attr(model$y, "type"), "")[1] %in% c("right", "counting") && is.Surv(model$y) &&
    !has_penalty(model) && !has_special(model, "tt") && !length(model$transitions)
}

# aeqSurv(), unless the times are whole numbers, too small for any two to be within its tolerance.
with_ties_mended <- function(y) {
  numbers <- unclass(y)
  is_whole <- max(numbers) < 1e7 && min(numbers) > -1e7 && all(numbers == trunc(numbers))
  if (is_whole) y else survival::aeqSurv(y)
}

# x, y, strata, weights and offset of the kept rows; the last three may be NULL.
cox_design <- function(model, timefix = TRUE) {
  offset <- kept(model, stats::model.offset(model$frame))
  strata <- strata_of(model)
  list(
    x = design_matrix(model), y = if (timefix) with_ties_mended(model$y) else model$y,
    strata = if (!is.null(strata)) as.integer(strata),
    weights = kept(model, model$frame[["(weights)"]]),
    offset = if (!is.null(offset)) offset - mean(offset)
  )
}

# The fit as with x = TRUE, less its row names, so that R need not build its model frame again.
with_design <- function(fit, model) {
  if (inherits(fit, "coxph") && length(fit$coefficients) && !is.null(model$purpose) &&
        is_plain_cox(model)) {
    fit$x <- design_matrix(model)
    fit$strata <- strata_of(model)
    rownames(fit$y) <- names(fit$residuals) <- NULL
  }
  fit
}

# The one lean way to a Cox fit: no concordance, no robust variance, and residuals on request.
fit_cox_design <- function(design, ties = "efron", init = NULL, control = survival::coxph.control(),
                           resid = FALSE) {
  routine <- if (ncol(design$y) == 2) survival::coxph.fit else survival::agreg.fit
  routine(
    design$x, unclass(design$y), design$strata, design$offset, init, control, design$weights,
    method = ties, rownames = NULL, resid = resid, nocenter = NULL
  )
}
