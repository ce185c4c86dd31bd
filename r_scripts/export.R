# The way to plain R.

r_script <- function(model, name, options, versions) {
  code <- function(expression) {
    control <- c("keepInteger", "keepNA", "niceNames", "showAttributes")
    exact <- identical(str2lang(deparse1(expression, "\n", control = control)), expression)
    lines <- deparse(expression, 80, control = c(control, if (!exact) "digits17"))
    trimws(lines, "right")
  }
  options <- call_options(options)
  paste0(c(
    paste("# Made with", versions), "library(survival)",
    if (any(c("ns", "bs") %in% all.names(right_side(model)))) "library(splines)",
    "invisible(Sys.setlocale(\"LC_COLLATE\", \"C\")) # text sorts alike on every machine",
    "", "data <- readRDS(\"data.rds\")", unlist(lapply(model$steps, code)), "",
    code(call("<-", quote(fit), model_call(model, name, options))),
    if (name == "survfit") "print(fit)" else "print(summary(fit))", ""
  ), collapse = "\n")
}

raw_data <- function(model) model$raw

save_rds <- function(object, path) {
  scope <- if (inherits(object, c("coxph", "survreg"))) environment(object$terms)
  if (!is.null(scope)) {
    while (!exists("data", scope, inherits = FALSE)) scope <- parent.env(scope)
    # A namespace loads itself when the file is read; an attached package need not be there.
    attached <- parent.env(scope)
    on.exit(parent.env(scope) <- attached)
    parent.env(scope) <- asNamespace("survival")
  }
  saveRDS(object, path)
  NULL
}
