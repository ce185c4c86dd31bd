# Tests of proportional hazards.

ph_test <- function(fit, options, method) {
  fit <- unpadded(fit)
  if (!options$transform %in% c("km", "rank", "identity", "log")) {
    options$transform <- evaluate_in(parse_one(options$transform, "transform"), NULL)
  }
  test <- do.call(survival::cox.zph, c(list(quote(fit)), options))
  list(
    table = if (method == "splus") splus_table(fit, test, options$global) else test$table,
    time = test$time, x = test$x, y = without_row_names(test$y), var = as.numeric(test$var)
  )
}

# Grambsch and Therneau's approximation, which S-Plus and survival before 3.0 used.
splus_table <- function(fit, test, global) {
  estimable <- !is.na(fit$coefficients)
  residuals <- as.matrix(residuals_of(fit, "schoenfeld", list())$values)[, estimable, drop = FALSE]
  variance <- fit$var[estimable, estimable, drop = FALSE]
  # cox.zph() lists the events by stratum and time too, so its transformed times line up.
  g <- test$x - mean(test$x)
  events <- length(g)
  score <- drop(g %*% residuals)
  chisq <- events * drop(score %*% variance)^2 / (diag(variance) * sum(g^2))
  table <- cbind(chisq, df = 1)
  rownames(table) <- names(fit$coefficients)[estimable]
  if (global) {
    overall <- events * score %*% variance %*% score / sum(g^2)
    table <- rbind(table, GLOBAL = c(overall, length(score)))
  }
  cbind(table, p = stats::pchisq(table[, 1], table[, 2], lower.tail = FALSE))
}
