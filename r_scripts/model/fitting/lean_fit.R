# The coefficient table without the rest of the R object.
#
# These take the same Newton steps from the same start as coxph() and survreg(), in the same
# compiled code, so the numbers differ from theirs only by rounding. A better start would be
# quicker still, but would stop at other digits.

# NULL where the model needs the whole object. A fit that does not converge cleanly, or has an
# aliased term, is left to coxph() and survreg() too, so users get their checks and messages.
lean_estimates <- function(model, name, options) {
  is_robust <- any(names(model$columns) != "weights") || has_special(model, "cluster")
  fit <- if (!is_robust) switch(name, coxph = lean_coxph, survreg = lean_survreg)(model, options)
  if (length(fit$coefficients) && all(is.finite(c(fit$coefficients, fit$var, fit$loglik)))) {
    structure(fit, notes = with_offset_note(new_route(model, name, options))$notes)
  }
}

describe_lean <- function(lean, model) if (!is.null(lean)) describe_fit(lean, model)

lean_fit <- function(model, name, options) {
  describe_lean(lean_estimates(model, name, options), model)
}

# NULL if survival reports trouble with the iterations. Any other condition reaches the user.
unless_unconverged <- function(fit) {
  withRestarts(give_up = function() NULL, withCallingHandlers(fit, condition = function(condition) {
    if (grepl("did not converge|may be infinite|overflow", conditionMessage(condition))) {
      invokeRestart("give_up")
    }
  }))
}

# With nearly collinear columns, rounding decides the digits, and even which term is aliased.
is_well_conditioned <- function(variance) {
  size <- dim(variance)[1]
  own <- if (length(variance)) variance[seq_len(size) * (size + 1) - size] # quicker than diag()
  if (!length(own) || !all(is.finite(variance)) || any(own <= 0)) {
    return(FALSE)
  }
  correlation <- variance / tcrossprod(sqrt(own))
  # Where the diagonal dominates each row, rcond() would be at least 0.005.
  max(abs(correlation) %*% rep.int(1, size)) < 1.99 || rcond(correlation) > 1e-5
}

lean_coxph <- function(model, options) {
  ties <- c(options$ties, "efron")[1]
  tuning <- names(options) %in% names(formals(survival::coxph.control))
  if (!is_plain_cox(model) || has_fractional_weights(model) || ties == "exact" ||
        !all(tuning | names(options) == "ties") || has_shared_variable(model) ||
        has_extreme_offset(model)) {
    return(NULL)
  }
  control <- do.call(survival::coxph.control, options[tuning])
  design <- cox_design(model, control$timefix)
  has_terms <- ncol(design$x) && !is_constant_in_strata(model, design$x, design$strata)
  fit <- if (has_terms) {
    unless_unconverged(fit_cox_design(design, ties, control = control, nocenter = c(-1, 0, 1)))
  }
  is_sound <- is_well_conditioned(fit$var) &&
    !(has_entry_times(model) && has_extreme_risks(fit$linear.predictors))
  if (is_sound) fit
}

# TRUE if an offset overflows, which coxph() refuses.
has_extreme_offset <- function(model) {
  has_offset(model) && !all(is.finite(exp(kept(model, stats::model.offset(model$frame)))))
}

# TRUE if a column is on both sides of the formula, which makes coxph() warn.
has_shared_variable <- function(model) {
  any(all.vars(model$formula[[2]]) %in% all.vars(model$formula[[3]]))
}
