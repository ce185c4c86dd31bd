# Exports a result as a plain R script or an RDS file.

r_script <- function(model, name, options, versions) {
  options <- call_options(options)
  route <- switch(name,
    survfit = curves_route(model, options),
    survreg = suppressWarnings(fit_survreg(model, options))$route,
    # Some repairs are known only once the model is fitted.
    coxph = if (has_penalty(model) || may_lose_aliased_terms(model) ||
                  may_lose_digits(model, options$ties, may_be_robust(model, options))) {
      suppressWarnings(fit_coxph(model, options))$route
    } else {
      cox_route(model, options)
    }
  )
  route$repairs <- c(route$repairs, route$display)
  assigned <- function(value) call("<-", quote(fit), value)
  fitting <- lapply(c(model_call(route$model, name, route$options), route$repairs), assigned)
  needed <- repairs_used(c(route$repairs, route$model$steps, lapply(route$defines, as.name)))
  lines <- c(
    "", unlist(lapply(needed, function_lines)),
    unlist(lapply(attr(model$data, "functions"), code_lines)),
    "data <- readRDS(\"data.rds\")", unlist(lapply(route$model$steps, code_lines)), "",
    if (length(route$notes)) strwrap(route$notes, 98, prefix = "# "),
    unlist(lapply(fitting, code_lines)),
    if (name == "survfit") "print(fit)" else "print(summary(fit))",
    if (isTRUE(route$is_robust)) "# For restricted means: robust_rmean_se(fit, data, horizon)", ""
  )
  script_text(model, versions, lines, options$tt)
}

script_text <- function(model, versions, lines, tt = NULL) {
  code <- c(right_side(model), tt, attr(model$data, "functions"))
  paste0(c(
    paste("# Made with", versions), "library(survival)",
    if (any(c("ns", "bs") %in% unlist(lapply(code, all.names)))) "library(splines)",
    "invisible(Sys.setlocale(\"LC_COLLATE\", \"C\")) # text sorts alike on every machine",
    if (has_foreign_text(c(lines, names(model$raw), unlist(lapply(model$raw, text_values))))) {
      unicode_lines
    },
    lines
  ), collapse = "\n")
}

has_foreign_text <- function(text) any(grepl("[^\\x01-\\x7f]", text, perl = TRUE, useBytes = TRUE))

text_values <- function(column) if (is.character(column)) unique(column) else levels(column)

unicode_lines <- c(
  "# In another encoding R would not match these names and levels with the data's.",
  "for (locale in c(\"C.UTF-8\", \"en_US.UTF-8\", \".UTF-8\")) {",
  "  if (!l10n_info()[[\"UTF-8\"]]) suppressWarnings(Sys.setlocale(\"LC_CTYPE\", locale))",
  "}",
  "stopifnot(\"This script needs a UTF-8 locale.\" = l10n_info()[[\"UTF-8\"]])"
)

# Numbers keep every digit, and names outside ASCII are in backquotes, which any locale can parse.
code_lines <- function(expression) {
  control <- c("keepInteger", "keepNA", "niceNames", "showAttributes")
  text <- deparse(expression, 80, control = control)
  exact <- identical(deparse(str2lang(paste(text, collapse = "\n")), control = "hexNumeric"),
                     deparse(expression, control = "hexNumeric"))
  if (!exact) text <- deparse(expression, 80, control = c(control, "digits17"))
  if (has_foreign_text(text)) {
    # Quoted text is skipped.
    quoted <- "(\"(\\\\.|[^\"\\\\])*\"|`(\\\\.|[^`\\\\])*`)(*SKIP)(*FAIL)"
    name <- "([A-Za-z0-9._]*[^\\x01-\\x7f]([A-Za-z0-9._]|[^\\x01-\\x7f])*)"
    text <- gsub(paste0(quoted, "|", name), "`\\4`", text, perl = TRUE)
  }
  trimws(text, "right")
}

# The names of our own functions that `code` uses, directly or through others. `home` is
# the folder of an analysis whose functions count too.
repairs_used <- function(code, found = character(), home = environment(repairs_used)) {
  is_ours <- function(name) {
    is.function(get0(name, home, inherits = FALSE)) ||
      is.function(get0(name, environment(repairs_used), inherits = FALSE))
  }
  called <- as.character(unlist(lapply(code, called_names)))
  new <- setdiff(Filter(is_ours, called), found)
  if (!length(new)) {
    return(found)
  }
  repairs_used(lapply(mget(new, home, inherits = TRUE), body), c(found, new), home)
}

called_names <- function(code) {
  if (is.name(code)) as.character(code) else setdiff(all.names(code), all.vars(code))
}

function_lines <- function(name, home = environment(function_lines)) {
  fun <- get(name, home)
  lines <- trimws(deparse(c(attr(fun, "original"), fun)[[1]], 80), "right")
  c(paste(name, "<-", lines[1]), lines[-1], "")
}

raw_data <- function(model) model$raw

save_rds <- function(object, path) {
  saveRDS(object, path)
  NULL
}
