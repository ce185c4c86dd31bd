# A model's numbers as survival's fitting routines take them, for fits that skip the formula.

# The model matrix of the kept rows, without strata and clusters, and without row names.
design_matrix <- function(model, intercept = FALSE) {
  x <- design_from(attr(model$frame, "terms"), model$frame, intercept, rows = model$keep)
  attr(x, "term") <- NULL
  x
}

# As coxph() codes a model frame or, with `intercept`, as survreg() does. The attribute "term" names
# the term of each column.
design_from <- function(terms, frame, intercept, contrasts = NULL, rows = TRUE) {
  labels <- attr(terms, "term.labels")
  specials <- unlist(attr(terms, "specials")[c("strata", "cluster")])
  is_special <- if (length(labels)) {
    colSums(attr(terms, "factors")[specials, , drop = FALSE]) > 0 & attr(terms, "order") == 1
  }
  covariates <- .subset(frame, labels[!as.logical(is_special)])
  has_intercept <- attr(terms, "intercept")
  is_plain <- vapply(covariates, function(x) is_plain_number(x) || is_plain_factor(x), NA)
  is_treatment <- all(vapply(contrasts, identical, NA, "contr.treatment"))
  is_additive <- length(covariates) && all(attr(terms, "order") == 1)
  if (is_additive && all(is_plain) && is_treatment && (has_intercept || !intercept)) {
    if (!all(rows)) covariates <- lapply(covariates, `[`, which(rows))
    return(additive_design(c(if (intercept) list("(Intercept)" = 1), covariates)))
  }
  if (any(is_special) && (intercept || !strata_interact(terms))) {
    terms <- terms[-which(is_special)]
    attr(terms, "intercept") <- has_intercept
    labels <- labels[!is_special] # the shorter formula may write a:b as b:a
    is_special <- FALSE
  }
  if (!intercept) attr(terms, "intercept") <- 1
  used <- contrasts[names(contrasts) %in% rownames(attr(terms, "factors"))]
  x <- stats::model.matrix(terms, frame, if (length(used)) used)
  rownames(x) <- NULL
  assign <- attr(x, "assign")
  wanted <- !assign %in% c(if (!intercept) 0, which(as.logical(is_special)))
  x <- x[rows, wanted, drop = FALSE]
  attr(x, "term") <- c("(Intercept)", labels)[assign[wanted] + 1]
  x
}

is_plain_number <- function(x) is.numeric(x) && is.null(dim(x))

is_plain_factor <- function(x) {
  identical(oldClass(x), "factor") && length(attr(x, "levels")) > 1 && is.null(attr(x, "contrasts"))
}

# As model.matrix() for numbers and factors, each level but the first having a 0/1 column.
# It defines no function: one would keep `x` in use, and survival would then copy it.
additive_design <- function(covariates) {
  factors <- which(vapply(covariates, is.factor, NA))
  later_levels <- rep(list(""), length(covariates))
  for (i in factors) later_levels[[i]] <- attr(covariates[[i]], "levels")[-1]
  widths <- lengths(later_levels)
  count <- length(covariates[[length(covariates)]])
  x <- do.call(cbind, unname(rep(replace(covariates, factors, list(numeric(count))), widths)))
  storage.mode(x) <- "double"
  before <- cumsum(widths) - widths
  for (i in factors) {
    column <- as.integer(covariates[[i]]) - 1L
    rows <- which(column > 0L)
    x[rows + count * (before[i] + column[rows] - 1)] <- 1
    if (anyNA(column)) x[is.na(column), before[i] + seq_len(widths[i])] <- NA
  }
  attr(x, "term") <- rep(names(covariates), widths)
  dimnames(x) <- list(NULL, paste0(attr(x, "term"), unlist(later_levels)))
  x
}

strata_interact <- function(terms) {
  strata <- attr(terms, "specials")$strata
  length(strata) > 0 && any(attr(terms, "factors")[strata, attr(terms, "order") > 1] > 0)
}

has_penalty <- function(model) any(vapply(model$frame, inherits, NA, "coxph.penalty"))

has_offset <- function(model) !is.null(attr(attr(model$frame, "terms"), "offset"))

has_special <- function(model, special) length(special_variables(model, special)) > 0

# TRUE if the fit has no penalty, tt() term or states, so its design matrix determines it.
is_plain_cox <- function(model) {
  c(attr(model$y, "type"), "")[1] %in% c("right", "counting") && is.Surv(model$y) &&
    !has_penalty(model) && !has_special(model, "tt") && !length(model$transitions)
}

# Ties nearly equal times with aeqSurv(). That is skipped for whole numbers that are too small for
# any two to be within its tolerance.
with_ties_mended <- function(y) {
  whole <- as_whole(y)
  if (!is.null(whole) && isTRUE(max(whole) < 1e7 && min(whole) > -1e7)) {
    return(y)
  }
  # aeqSurv() would write out the row names.
  `attributes<-`(quick_aeq_surv(`rownames<-`(y, NULL)), attributes(y))
}

# `x` as integers, or NULL if that would change a value or one is missing.
as_whole <- function(x) {
  attributes(x) <- NULL
  first <- x[seq_len(min(length(x), 20))]
  if (!isTRUE(all(first == trunc(first)))) {
    return(NULL)
  }
  whole <- suppressWarnings(as.integer(x))
  if (isTRUE(all(whole == x))) whole
}

# The tolerance of aeqSurv(): times this close, absolutely or relative to the mean time, are tied.
tie_tolerance <- sqrt(.Machine$double.eps)

# Moves each of `times` to an observed time from which it differs by rounding alone.
tied_to <- function(times, observed) {
  observed <- sort(unique(observed[is.finite(observed)]))
  below <- observed[pmax(findInterval(times, observed), 1)]
  above <- observed[pmin(findInterval(times, observed) + 1, length(observed))]
  nearest <- ifelse(times - below <= above - times, below, above)
  is_tied <- which(abs(times - nearest) <= tie_tolerance * mean(abs(observed)) |
                     abs(times - nearest) <= tie_tolerance & max(abs(observed)) > 1e-3)
  replace(times, is_tied, nearest[is_tied])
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

# The fit as with x = TRUE or model = TRUE, so that survival need not evaluate the formula again.
with_design <- function(fit, model) {
  if (is.null(model$frame) || inherits(fit, "coxphms") || has_special(model, "tt")) {
    return(fit)
  }
  if (is.null(fit$model)) fit$model <- own_frame(fit, model)
  if (length(fit$coefficients)) fit$x <- own_design(fit, model)
  if (inherits(fit, "coxph")) fit$strata <- strata_of(model)
  without_row_labels(fit)
}

# The model frame of the kept rows as survival builds it, where a cluster() term is an argument.
own_frame <- function(fit, model) {
  frame <- kept(model, model$frame)
  names(frame)[attr(attr(frame, "terms"), "specials")$cluster] <- "(cluster)"
  frame <- frame[order(names(frame) == "(cluster)")]
  attr(frame, "terms") <- fit$terms
  frame
}

own_design <- function(fit, model) {
  terms <- attr(model$frame, "terms")
  design_from(terms, model$frame, inherits(fit, "survreg"), fit$contrasts, model$keep)
}

# A Cox fit by survival's fitting routine alone, without a concordance or a robust variance.
fit_cox_design <- function(design, ties = "efron", init = NULL, control = survival::coxph.control(),
                           resid = FALSE, nocenter = NULL) {
  routine <- if (ncol(design$y) == 2) quick_coxph_fit else quick_agreg_fit
  routine(
    design$x, unclass(design$y), design$strata, design$offset, init, control, design$weights,
    method = ties, rownames = NULL, resid = resid, nocenter = nocenter
  )
}
