# Runs one of survival's functions on a model, by the call that an R user would type.

# `lean` is a fit already made, for coxph() or survreg() to build on.
run_model <- function(model, name, options = list(), lean = NULL) {
  scope <- formula_scope(model$data)
  deferred <- new.env(parent = emptyenv())
  quicker <- switch(name,
    coxph = list(coxph = coxph_deferring(deferred, lean)),
    survreg = list(survreg = survreg_reusing(lean)),
    survfit = list(survfit.formula = quick_survfit),
    survcheck = list(survcheck = quick_survcheck),
    survSplit = list(survSplit = quick_split),
    list()
  )
  quicker <- c(quicker, Surv = quick_surv, strata = quick_strata)
  # The result keeps its scope, and takes it into RDS files.
  list2env(quicker, scope)
  on.exit(rm(list = names(quicker), envir = scope))
  if (all(model$keep)) {
    before <- base::options(na.action = "na.pass") # na.omit() would copy every column
    on.exit(base::options(before), add = TRUE)
  }
  call <- model_call(model, name, options)
  result <- withCallingHandlers(
    eval(call, scope), warning = muffle_surv_warning, simpleError = refuse_broken_paths,
    simpleWarning = muffle_cluster_warning
  )
  if (name == "coxph") attr(result, "deferred") <- deferred
  result
}

refuse_broken_paths <- function(condition) {
  if (grepl("fails survcheck|flags are >0", conditionMessage(condition))) {
    data_error(
      "Some subjects' rows do not follow on: there is a gap in time, or a row starts in another ",
      "state than the last one ended in. pb.survcheck() lists them. A row that is incomplete or ",
      "outside the subset leaves such a gap."
    )
  }
}

# survfit() gives this warning at random, so check_multi_state_curves() gives it instead.
muffle_cluster_warning <- function(condition) {
  if (grepl("on more than one cluster", conditionMessage(condition), fixed = TRUE)) {
    tryInvokeRestart("muffleWarning")
  }
}
