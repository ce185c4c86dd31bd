# Wald tests of a curve's shape. Each says that some contrasts of the coefficients are all zero.

# `contrasts` has the same values for each curve. `scales` holds those values and their transforms.
effect_tests <- function(fit, model, contrasts, labels, scales) {
  x <- contrasts$x
  x[, is.na(fit$coefficients)] <- 0
  # In units of standard errors, one tolerance suits every column.
  errors <- sqrt(diag(coefficient_variance(fit)))
  x <- x * rep(errors, each = nrow(x))
  curves <- lapply(split(seq_len(nrow(x)), contrasts$curve), function(rows) {
    if (all(contrasts$is_estimable[rows] & contrasts$offset[rows] == 0)) {
      centred(x[rows, , drop = FALSE], colMeans(x[rows, , drop = FALSE]))
    }
  })
  names(curves) <- labels
  curves <- Filter(length, curves)
  # A test of linearity needs a model that can give a straight line, which log(x) cannot in x.
  scale <- Find(function(name) all(vapply(curves, spans, NA, scales[[name]])), names(scales))
  hypotheses <- lapply(curves, function(curve) {
    line <- if (length(scale)) qr(cbind(1, scales[[scale]] - mean(scales[[scale]])))
    bends <- if (length(scale)) row_space(qr.resid(line, curve), norm(curve, "F"))
    list("any effect" = row_space(curve), "non-linearity" = bends)
  })
  if (length(curves) > 1) {
    joint <- lapply(do.call(Map, c(rbind, unname(hypotheses))), row_space)
    gaps <- do.call(rbind, lapply(curves[-1], `-`, curves[[1]]))
    joint$interaction <- row_space(gaps, max(vapply(curves, norm, 0, "F")))
    hypotheses <- c(hypotheses, list(all = joint))
  }
  hypotheses <- lapply(hypotheses, Filter, f = length)
  each <- unlist(unname(hypotheses), recursive = FALSE)
  is_corrected <- corrects_leverage(fit, model) && length(each) > 0
  corrected <- if (is_corrected) leverage_corrected_variance(fit, model)
  found <- vapply(each, chi_square, numeric(3), fit, model, errors, corrected, USE.NAMES = FALSE)
  tests <- data.frame(
    curve = rep(as.character(names(hypotheses)), lengths(hypotheses)),
    test = as.character(names(each)), statistic = found[1, ], df = found[2, ]
  )
  list(
    tests = tests, scale = scale, is_penalised = any(found[3, ] == 1),
    is_corrected = is_corrected
  )
}

# The column, and each function of it alone within the terms, such as log(x) in ns(log(x), 3).
candidate_scales <- function(fit, model, name, values) {
  found <- list(as.name(name))
  for (variable in as.list(attr(fit$terms, "variables"))[-(1:2)]) {
    rewrite_calls(variable, function(call) {
      if (identical(columns_in(call, model), name)) found <<- c(found, call)
      call
    })
  }
  data <- with_functions_of(stats::setNames(data.frame(values), name), model$data)
  is_basis <- function(call) is_call_to(call, c("ns", "bs", "nsk", "poly", "pspline", "ridge"))
  found <- Filter(Negate(is_basis), found)
  scales <- lapply(found, function(call) try(suppressWarnings(evaluate_in(call, data)), TRUE))
  names(scales) <- c(name, vapply(found[-1], formula_text, ""))
  is_scale <- function(x) is.numeric(x) && length(x) == length(values) && all(is.finite(x))
  lapply(Filter(is_scale, scales), as.numeric)
}

spans <- function(curve, values) {
  line <- values - mean(values)
  basis <- row_space(t(curve))
  length(basis) > 0 && sum((line - crossprod(basis, basis %*% line))^2) < 1e-12 * sum(line^2)
}

# Orthonormal rows that span those of `x`, less what is rounding error beside `size`.
row_space <- function(x, size = norm(x, "F")) {
  if (!length(x)) {
    return(NULL)
  }
  parts <- svd(x, nu = 0)
  t(parts$v[, parts$d > 1e-9 * size, drop = FALSE])
}

# The statistic, its degrees of freedom, and 1 if a penalty shrinks what is tested.
#
# A penalised statistic is a weighted sum of chi-squares. It is rescaled here to the one chi-square
# that has its mean and variance.
chi_square <- function(hypothesis, fit, model, errors, corrected) {
  is_tested <- colSums(abs(hypothesis)) > 1e-6
  hypothesis <- hypothesis * rep(ifelse(errors > 0, 1 / errors, 0), each = nrow(hypothesis))
  values <- c(hypothesis %*% estimable_coefficients(fit))
  variance_of <- function(var) {
    hypothesis %*% coefficient_variance(list(coefficients = errors, var = var)) %*% t(hypothesis)
  }
  if (!any(is_tested & is_penalised(fit))) {
    statistic <- wald_statistic(values, variance_of(fit$var))
    # Too few clusters leave the fit's variance singular, which the correction would hide.
    if (!is.na(statistic) && length(corrected)) {
      statistic <- wald_statistic(values, variance_of(corrected))
    }
    return(c(statistic, length(values), 0))
  }
  posterior <- variance_of(model_variance(fit))
  sampling <- if (is.null(corrected)) sampling_variance(fit, model) else corrected
  weights <- solve(posterior, variance_of(sampling))
  unit <- sum(weights * t(weights)) / sum(diag(weights))
  c(sum(values * solve(posterior, values)) / unit, sum(diag(weights)) / unit, 1)
}

is_penalised <- function(fit) {
  seq_along(fit$coefficients) %in% unlist(fit$assign2[names(fit$pterms)[fit$pterms > 0]])
}
