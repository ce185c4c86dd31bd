# The effect of one column: the linear predictor at its values, less that at a reference value.
#
# `at`, `reference` and each element of `by` are numbers, or levels as text.

effect_curves <- function(fit, model, name, at, reference, by) {
  check_effect(fit, model, name)
  column <- column_values(model, name)
  if (length(unique(column$values)) < 2) data_error(name, " is the same in every row used.")
  at <- if (is.null(at)) column$usual else chosen_values(at, column)
  reference <- if (is.null(reference)) column$centre else chosen_values(reference, column)
  drawn <- if (column$is_discrete) at else drawn_values(column$values, c(at, reference))
  spanning <- if (column$is_discrete) column$usual else spanning_values(column$values)
  values <- c(reference, at, drawn, spanning)
  part <- rep(c("reference", "at", "drawn", "spanning"), lengths(list(1, at, drawn, spanning)))
  curves <- curve_rows(fit, model, name, by)
  contrasts <- contrasts_of(fit, model, curves, name, values)
  of_part <- function(wanted) which(rep(part == wanted, nrow(curves$rows)))
  table <- cbind(
    data.frame(curve = rep(curves$labels, each = length(values)), value = values),
    estimated(fit, model, contrasts)
  )
  tested <- of_part("spanning")
  scales <- if (is.numeric(spanning)) candidate_scales(fit, model, name, spanning)
  c(
    list(
      table = table[of_part("at"), ], drawn = table[of_part("drawn"), ], reference = reference,
      is_discrete = column$is_discrete,
      rug = if (!column$is_discrete) percentiles(column$values, 0:200 / 200)
    ),
    effect_tests(fit, model, lapply(contrasts, rows_of, tested), curves$labels, scales)
  )
}

check_effect <- function(fit, model, name) {
  if (inherits(fit, "coxphms")) {
    option_error(
      "A multi-state model has an effect for each transition. Fit the one that you want by ",
      "itself, as in Surv(time, event == \"death\")."
    )
  }
  refuse_tt(fit, "ratio that holds at all times")
  if (is.null(model$frame)) require_data()
  names <- new_data_names(fit)
  if (name %in% c(names$strata, names$frailty)) {
    option_error(
      name, " defines the model's ", if (name %in% names$strata) "strata" else "frailty groups",
      ", so no single ratio compares its values. Compare predicted curves with fit.survival()."
    )
  }
  covariates <- c(names$covariates, intersect(names$constants, names(model$raw)))
  if (!name %in% covariates) {
    option_error(
      listing(name), " is not a column among the model's covariates, which are: ",
      if (length(covariates)) listing(covariates, 20) else "none", "."
    )
  }
}

# A row of `x` for each curve and value, less that of the curve's first value.
contrasts_of <- function(fit, model, curves, name, values) {
  count <- nrow(curves$rows)
  check_limit(
    as.numeric(count) * length(values) * length(fit$coefficients), model$limits, "max_cells",
    paste("There would be", count_text(count), "curves"), "Choose some with `by`."
  )
  curve <- rep(seq_len(count), each = length(values))
  data <- list2DF(lapply(curves$rows, `[`, curve))
  data[[name]] <- as_column(rep(values, count))
  # bs() warns of values past its knots and log() of negative ones. We report both ourselves.
  rows <- suppressWarnings(new_rows(fit, model, data))
  undefined <- !is.finite(rowSums(rows$x) + rows$offset)
  if (any(undefined)) {
    row <- which(undefined)[1]
    place <- c(paste0(name, "=", data[[name]][row]), Filter(nzchar, curves$labels[curve[row]]))
    data_error(
      "The model's terms have no finite value at ", toString(place), ". Ask for values like those ",
      "that were fitted."
    )
  }
  first <- match(curve, curve)
  x <- unname(rows$x - rows$x[first, , drop = FALSE])
  list(
    x = x, offset = rows$offset - rows$offset[first], curve = curve,
    is_estimable = is_estimable(x, fit, model)
  )
}

rows_of <- function(x, rows) if (is.matrix(x)) x[rows, , drop = FALSE] else x[rows]

estimated <- function(fit, model, contrasts) {
  variances <- combination_variances(contrasts$x, coefficient_variance(fit))
  estimate <- centre <- c(contrasts$x %*% estimable_coefficients(fit))
  corrected <- bias_corrected(fit, model, contrasts$x)
  centre[corrected$rows] <- corrected$centre
  variances[corrected$rows] <- corrected$variance
  found <- data.frame(
    estimate = estimate + contrasts$offset, centre = centre + contrasts$offset,
    std_error = sqrt(pmax(variances, 0))
  )
  found[!contrasts$is_estimable, ] <- NA
  found
}

# An aliased column is a combination of the others. A contrast is estimable if it keeps to that
# combination, as in age + ns(age, 3), and not if it moves one of two copies of a column.
is_estimable <- function(contrasts, fit, model) {
  aliased <- is.na(fit$coefficients)
  if (!any(aliased)) {
    return(rep(TRUE, nrow(contrasts)))
  }
  rows <- own_rows(fit, model)
  x <- rows$x
  if (!inherits(fit, "survreg")) {
    stratum <- if (is.null(rows$stratum)) numeric(nrow(x)) else rows$stratum
    x <- x - apply(x, 2, stats::ave, stratum)
  }
  others <- qr(x[, !aliased, drop = FALSE])
  weights <- qr.coef(others, x[, aliased, drop = FALSE])
  tolerance <- 1e-6 * apply(abs(x[, aliased, drop = FALSE]), 2, max)
  # A Cox model also loses a column that is constant in each risk set, which the others do not give.
  is_combination <- apply(abs(qr.resid(others, x[, aliased, drop = FALSE])), 2, max) <= tolerance
  weights[is.na(weights) | rep(!is_combination, each = nrow(weights))] <- 0
  gaps <- contrasts[, aliased, drop = FALSE] - contrasts[, !aliased, drop = FALSE] %*% weights
  colSums(abs(t(gaps)) > tolerance) == 0
}
