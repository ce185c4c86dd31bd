# The largest of several Fleming-Harrington statistics, and its distribution under the null.

max_combo <- function(model, rho, gamma, alternative) {
  check_one_row_each(model, "maxcombo()")
  check_blank_flags(model)
  if (!is.null(attr(model$y, "states"))) {
    option_error("maxcombo() takes one kind of event. For competing events, use pb.survdiff().")
  }
  groups <- compared_groups(model)
  labels <- group_labels(levels(groups), model)
  if (length(labels) > 2) {
    data_error("maxcombo() compares two groups, not ", listing(labels), ". Choose with `subset`.")
  }
  scores <- covariance <- 0
  rows <- rows_by_time(model$y, strata_of(model))
  for (table in risk_tables(rows, groups[rows$place])) {
    n <- rowSums(table$at_risk)
    d <- rowSums(table$events)
    share <- table$at_risk[, 2] / n
    weights <- do.call(cbind, lapply(Map(c, rho, gamma), rank_weights, n = n, d = d))
    scores <- scores + colSums(weights * (table$events[, 2] - d * share))
    covariance <- covariance + crossprod(weights, tie_spread(n, d) * share * (1 - share) * weights)
  }
  if (!all(diag(covariance) > 0)) refuse_uninformative()
  z <- scores / sqrt(diag(covariance))
  evidence <- switch(alternative, less = -z, greater = z, abs(z))
  correlation <- stats::cov2cor(covariance)
  c(describe_rows(model), list(
    groups = labels, each = z, z = z[which.max(evidence)], correlation = c(correlation),
    p_value = chance_of_maximum(max(evidence), correlation, alternative == "two-sided"),
    is_stratified = has_special(model, "strata")
  ))
}

# The chance that the largest of correlated standard normals exceeds `bound`. They are a direction
# times a chi-distributed length. The length is integrated exactly, which keeps small p-values
# accurate, and the direction over a fixed lattice, so no random number is drawn.
chance_of_maximum <- function(bound, correlation, is_two_sided) {
  parts <- eigen(correlation, symmetric = TRUE)
  rank <- sum(parts$values > 1e-10)
  size <- max(rank, 3)
  loadings <- sqrt(parts$values[seq_len(rank)]) * t(parts$vectors[, seq_len(rank), drop = FALSE])
  # An eigenvector's sign is arbitrary, and must not choose the lattice.
  loadings <- loadings * ifelse(loadings[, 1] < 0, -1, 1)
  lattice <- if (size == 3) fibonacci_lattice else sphere_lattice(size)
  reach <- lattice %*% rbind(loadings, matrix(0, size - rank, ncol(loadings)))
  if (is_two_sided) reach <- abs(reach)
  reach <- do.call(pmax.int, lapply(seq_len(ncol(reach)), function(j) reach[, j]))
  beyond <- chance_of_length(abs(bound / reach[if (bound > 0) reach > 0 else reach < 0]), size)
  share <- sum(beyond) / length(reach)
  if (bound > 0) share else 1 - share
}

# The chance that `size` independent standard normals make a longer vector. For three, the closed
# form is several times as quick as pchisq().
chance_of_length <- function(x, size) {
  if (size > 3) {
    return(stats::pchisq(x^2, size, lower.tail = FALSE))
  }
  2 * stats::pnorm(-x) + sqrt(2 / pi) * x * exp(-x^2 / 2)
}

# Evenly spread unit vectors. The usual four weights span three dimensions: Fibonacci's lattice.
sphere_lattice <- function(size) {
  count <- if (size == 3) 2^14 else 2^17
  i <- seq_len(count) - 0.5
  steps <- sqrt(c(2, 3, 7, 11, 13, 17, 19, 23, 29))
  points <- matrix(0, count, size)
  radius <- 1
  for (j in seq_len(size - 2)) {
    even <- if (j == 1) i / count else (i * steps[j - 1]) %% 1
    shape <- (size - j) / 2
    height <- 2 * (if (shape == 1) even else stats::qbeta(even, shape, shape)) - 1
    points[, j] <- radius * height
    radius <- radius * sqrt(1 - height^2)
  }
  angle <- pi * (1 + sqrt(5)) * i
  points[, size - 1:0] <- radius * cbind(cos(angle), sin(angle))
  points
}

fibonacci_lattice <- sphere_lattice(3)
