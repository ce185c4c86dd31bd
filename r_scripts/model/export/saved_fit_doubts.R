# Saved fits whose numbers survival got wrong, and which only a new fit could put right. They open
# as they were saved, with a warning.

warn_unless_at_maximum <- function(fit, model) {
  if (!is.character(fit$dist)) {
    return()
  }
  is_fixed <- nrow(fit$var) == length(fit$coefficients)
  options <- list(dist = fit$dist, parms = fit$parms, scale = if (is_fixed) fit$scale)
  problem <- problem_of(model, options)
  x <- own_design(fit, model)
  if (!is_converged(fit, problem, x, !is_penalised_column(model, x)) ||
        !is_null_at_maximum(problem, fit$icoef, fit$loglik[1])) {
    warning(
      "The saved fit, or its null model, is not at the maximum of its likelihood, so its numbers ",
      "are wrong. Fit it again: pb.survreg(fit.formula, fit.data, ...)."
    )
  }
}

doubt_saved_fit <- function(...) {
  warning("The saved fit's numbers may be wrong, so fit it again with pybridge. ", ...)
}

# The `value`, or `otherwise` with a warning where a new fit would be refused or a repair fails.
unless_refused <- function(value, otherwise = NULL) {
  tryCatch(value, error = function(refusal) {
    doubt_saved_fit(conditionMessage(refusal))
    otherwise
  })
}

# What fit_coxph() would refuse, or fit by another call. The model may lack its data.
doubt_cox_fit <- function(restored, model) {
  fit <- restored$fit
  specials <- attr(fit$terms, "specials")
  if (inherits(fit, "coxph.penal")) doubt_penalised(fit, model, !is.null(specials$tt))
  if (!is.null(specials$tt)) doubt_tt(restored, model, !is.null(specials$strata))
  if (inherits(fit, "coxphms") && !is.null(specials$strata)) {
    unless_refused(refuse_misplaced_strata(fit))
    if (!restored$has_list && !has_strata_in_place(fit$terms)) {
      doubt_saved_fit("After an offset or interaction, coxph() takes another term for the strata.")
    }
  }
}

doubt_penalised <- function(fit, model, has_tt) {
  unless_refused(refuse_capped_risks(fit, model))
  if (identical(fit$method, "exact")) {
    doubt_saved_fit("survival has no exact ties for penalised terms, and used Breslow's.")
  }
  if (!has_tt && identical(fit$method, "efron") && any(fit$weights != 1) && NCOL(model$y) == 3 &&
        anyDuplicated(model$y[model$y[, 3] > 0, 2])) {
    doubt_saved_fit("survival gets Efron's method wrong with weights, a penalty and late entry.")
  }
  if (!has_tt && !is.null(model$data)) unless_refused(check_penalised_aliasing(fit, model))
}

doubt_tt <- function(restored, model, has_strata) {
  fit <- restored$fit
  if (!is.null(fit$naive.var) && !any(c("id", "cluster") %in% names(fit$call))) {
    doubt_saved_fit("Its robust variance takes the copies that tt() makes for independent rows.")
  }
  may_be_unsorted <- if (is.null(model$data)) {
    outcome <- model$formula[[2]]
    has_strata && (!is_call_to(outcome, "Surv") || !is.null(outcome_parts(outcome)$time2))
  } else {
    # The file's own rows are in the order in which they were fitted.
    if (!is.null(restored$saved)) model$data <- restored$saved
    sorted <- with_rows_by_risk_set(new_route(model, "coxph", list()))$model$data
    !identical(rownames(sorted), rownames(model$data)) &&
      anyDuplicated(with_ties_mended(model$y)[, 2])
  }
  if (may_be_unsorted) {
    doubt_saved_fit("With strata, tt() makes wrong risk sets at ties unless the rows are sorted.")
  }
}

# What saved_fit() would repair, if it had the data and the formulas.
doubt_unrepaired <- function(restored, model) {
  fit <- restored$fit
  is_robust <- !is.null(fit$naive.var)
  causes <- if (inherits(fit, "coxph") && !restored$can_refit) {
    c(
      if ((is_robust || NCOL(fit$y) == 3) && has_extreme_risks(fit$linear.predictors)) {
        "Its risk scores differ by so many powers of ten that survival's sums can lose their digits"
      },
      if (may_mispair_clusters(restored)) "coxph() pairs its complete rows with the wrong subjects"
    )
  } else if (inherits(fit, "survreg") && is.null(model$frame)) {
    c(
      if (is_robust && has_intervals(model)) "survival's robust variance is wrong for intervals",
      if (inherits(fit, "survreg.penal") && !is.null(attr(fit$terms, "offset"))) {
        "survival leaves the offset out of a penalised fit's linear predictors"
      }
    )
  }
  for (cause in causes) {
    doubt_saved_fit(cause, ".", if (!restored$has_data) " Reading it with `data` may mend that.")
  }
}

may_mispair_clusters <- function(restored) {
  restored$has_list && length(restored$fit$na.action) > 0 && !is.null(restored$fit$naive.var)
}
