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

doubt_saved_cox <- function(...) {
  warning("The saved fit's numbers may be wrong, so fit it again with pb.coxph(). ", ...)
}

# The `value`, or `otherwise` with a warning where a new fit would be refused or a repair fails.
unless_refused <- function(value, otherwise = NULL) {
  tryCatch(value, error = function(refusal) {
    doubt_saved_cox(conditionMessage(refusal))
    otherwise
  })
}

# What fit_coxph() would refuse, or fit by another call. The model may lack its data.
doubt_cox_fit <- function(fit, model) {
  specials <- attr(fit$terms, "specials")
  if (inherits(fit, "coxph.penal")) unless_refused(refuse_capped_risks(fit, model))
  if (inherits(fit, "coxph.penal") && is.null(specials$tt) && !is.null(model$data)) {
    options <- list(ties = fit$method)
    if (has_entry_times(model)) unless_refused(check_counting_request(model, options))
    unless_refused(check_penalised_aliasing(fit, model))
  }
  if (!is.null(specials$tt)) doubt_tt(fit, model, !is.null(specials$strata))
  if (inherits(fit, "coxphms") && !is.null(specials$strata)) {
    unless_refused(refuse_misplaced_strata(fit))
    if (!is_call_to(fit$call$formula, "list") && !has_strata_in_place(fit$terms)) {
      doubt_saved_cox("After an offset or interaction, coxph() takes another term for the strata.")
    }
  }
}

doubt_tt <- function(fit, model, has_strata) {
  if (!is.null(fit$naive.var) && !any(c("id", "cluster") %in% names(fit$call))) {
    doubt_saved_cox("Its robust variance takes the copies that tt() makes for independent rows.")
  }
  may_be_unsorted <- if (is.null(model$data)) {
    has_strata && length(model$formula[[2]]) > 3
  } else {
    sorted <- with_rows_by_risk_set(new_route(model, "coxph", list()))$model$data
    !identical(rownames(sorted), rownames(model$data))
  }
  if (may_be_unsorted) {
    doubt_saved_cox("With strata, tt() makes wrong risk sets at ties unless the rows are sorted.")
  }
}

# What saved_fit() would repair, if it had the data.
doubt_without_data <- function(fit) {
  is_robust <- !is.null(fit$naive.var)
  causes <- c(
    if ((is_robust || NCOL(fit$y) == 3) && has_extreme_risks(fit$linear.predictors)) {
      "its risk scores differ by so many powers of ten that survival's sums can lose their digits"
    },
    if (may_mispair_clusters(fit)) "coxph() pairs its complete rows with the wrong subjects"
  )
  for (cause in causes) doubt_saved_cox("Or read it with `data`: ", cause, ".")
}

may_mispair_clusters <- function(fit) {
  is_call_to(fit$call$formula, "list") && length(fit$na.action) > 0 && !is.null(fit$naive.var)
}
