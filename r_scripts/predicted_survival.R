# Predicted survival, for many rows at a few times.

# S(t) for each row and time.
survival_matrix <- function(fit, model, newdata, times) {
  if (inherits(fit, "coxphms")) {
    option_error("For a multi-state model, use pb.survfit(fit, newdata=...).at(times).")
  }
  cells <- nrow(newdata) * length(times)
  check_limit(
    cells, model$limits, "max_cells", paste("The table would hold", count_text(cells), "numbers"),
    "Ask for fewer rows or times."
  )
  ready <- with_new_data(unpadded(fit), model, newdata)
  surviving <- if (inherits(fit, "survreg")) parametric_survival else cox_survival
  surviving(ready$fit, model, ready$data, times)
}

stratum_labels <- function(fit, newdata) {
  variables <- as.list(attr(fit$terms, "predvars"))[attr(fit$terms, "specials")$strata + 1]
  labels <- lapply(variables, function(variable) as.character(evaluate_in(variable, newdata)))
  if (!length(labels)) {
    return(character(nrow(newdata)))
  }
  replace(do.call(paste, c(labels, sep = ", ")), Reduce(`|`, lapply(labels, is.na)), NA)
}

parametric_survival <- function(fit, model, newdata, times) {
  lp <- predict_survreg(fit, model, newdata, list(type = "lp", se.fit = FALSE))
  scale <- fit$scale
  if (length(scale) > 1) scale <- scale[match(stratum_labels(fit, newdata), names(scale))]
  distribution <- survival::survreg.distributions[[fit$dist]]
  z <- if (is.null(distribution$trans)) times else distribution$trans(pmax(times, 0))
  z <- outer(-lp, z, `+`) / unname(scale)
  errors <- survival::survreg.distributions[[c(distribution$dist, fit$dist)[1]]]
  # The second column is the upper tail itself, which keeps its precision where 1 - F would not.
  surviving <- errors$density(c(z), fit$parms)[, 2]
  surviving[z == -Inf] <- 1
  surviving[z > 700] <- 0
  matrix(surviving, length(lp))
}

# One curve from survfit() for each stratum; the others follow from proportional hazards.
cox_survival <- function(fit, model, newdata, times) {
  lp <- predict_coxph(fit, model, newdata, list(type = "lp", reference = "sample"))
  strata <- replace(stratum_labels(fit, newdata), is.na(lp), NA)
  surviving <- matrix(NA_real_, nrow(newdata), length(times))
  for (rows in split(seq_along(lp), strata)) {
    central <- rows[which.min(abs(lp[rows]))]
    curve <- survival::survfit(fit, newdata = newdata[central, , drop = FALSE], se.fit = FALSE)
    hazard <- c(0, curve$cumhaz)[findInterval(times, curve$time) + 1]
    hazard[times > max(curve$time)] <- NA
    surviving[rows, ] <- exp(-outer(exp(lp[rows] - lp[central]), hazard))
  }
  surviving
}
