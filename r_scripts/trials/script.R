# Trial results as one plain R script, which runs the functions that made them.

# Each of `analyses` has a `kind`, "arms", "subgroups" or "fit", and its `settings`.
trial_script <- function(model, analyses, versions) {
  used <- quote(complete.cases(frame))
  if (!is.null(model$subset)) used <- bquote(.(used) & with(data, .(model$subset)) %in% TRUE)
  code <- list(
    bquote(formula <- terms(.(model$formula), specials = "strata")),
    quote(frame <- model.frame(formula, data, na.action = NULL)), bquote(used <- .(used))
  )
  kinds <- vapply(analyses, function(analysis) analysis$kind, "")
  results <- lapply(make.unique(kinds, "_"), as.name)
  for (i in seq_along(analyses)) {
    rows <- if (kinds[i] == "fit") {
      quote(outcome_rows(frame[[1]][used], strata_in(frame)[used], settings$etype))
    } else {
      quote(trial_rows(frame, used, settings))
    }
    shown <- if (kinds[i] == "fit") call("fine_gray_table", results[[i]]) else results[[i]]
    computed <- switch(kinds[i],
      fit = quote(fine_gray(rows, design_from(formula, frame, FALSE, rows = used))),
      arms = quote(arm_comparison(rows, settings, function(...) plain_curve(...))),
      subgroups = quote(subgroup_ratios(rows, data[used, settings$by, drop = FALSE], settings))
    )
    code <- c(
      code, call("<-", quote(settings), analyses[[i]]$settings),
      call("<-", quote(rows), rows), call("<-", results[[i]], computed), call("print", shown)
    )
  }
  home <- environment(trial_script)
  needed <- repairs_used(code, home = home)
  script_text(model, versions, c(
    "", code_lines(call("<-", quote(tie_tolerance), quote(sqrt(.Machine$double.eps)))), "",
    unlist(lapply(needed, function_lines, home)),
    "data <- readRDS(\"data.rds\")", unlist(lapply(model$steps, code_lines)), "",
    unlist(lapply(code, code_lines)), ""
  ))
}
