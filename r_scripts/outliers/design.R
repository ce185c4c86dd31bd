# The models that the outlier methods take, and their rows in the order that they need.

# `estimable` marks the columns that are not aliased. `subject` is there if some have several rows.
outlier_design <- function(model, estimable, timefix) {
  if (!is_plain_cox(model)) {
    option_error(
      "The outlier methods need an ordinary Cox model: one kind of event, and no tt(), frailty() ",
      "or penalised term. For a smooth effect, use ns()."
    )
  }
  design <- cox_design(model, timefix)
  id <- kept(model, model$frame[["(id)"]])
  if (anyDuplicated(id)) design$subject <- match(id, unique(id))
  design$x <- design$x[, estimable, drop = FALSE]
  design$is_whole_term <- whole_terms(model, design$x)
  sort_design(design)
}

# Marks the columns that are a term by themselves, unlike those of a factor or a spline.
whole_terms <- function(model, x) colnames(x) %in% attr(attr(model$frame, "terms"), "term.labels")

check_rows_are_subjects <- function(model, what) {
  if (anyDuplicated(kept(model, model$frame[["(id)"]]))) {
    option_error(
      what, " judges each row as a subject, but `id` gives some subjects several rows. Fit one ",
      "row for each subject. outliers() takes such a fit, without `replicates`."
    )
  }
}

# Simulations need independent rows that each stand for one subject.
check_independent_rows <- function(model, what) {
  check_rows_are_subjects(model, what)
  if (any(kept(model, model$frame[["(weights)"]]) != 1)) {
    option_error(
      what, " cannot allow for weights. Fit without them; if they count identical subjects, ",
      "repeat those rows."
    )
  }
  clusters <- model$frame[[c(special_variables(model, "cluster"), "(cluster)")[1]]]
  if (anyDuplicated(kept(model, clusters))) {
    option_error(
      what, " needs independent rows, but this fit has clusters. Fit without them, or with the ",
      "clusters as strata."
    )
  }
}

# A design's rows in order of stratum and time. `row` is each one's place in the original, and
# `groups` lists the rows of each stratum.
sort_design <- function(design) {
  y <- unname(unclass(design$y)[, , drop = FALSE])
  row <- if (is.null(design$strata)) order(exit_time(y)) else order(design$strata, exit_time(y))
  design$y <- y
  design <- design_subset(design, row)
  rownames(design$x) <- NULL
  design$row <- row
  design$groups <- stratum_rows(design)
  design
}

stratum_rows <- function(design) {
  rows <- seq_len(nrow(design$y))
  if (is.null(design$strata)) list(rows) else unname(split(rows, design$strata))
}

design_subset <- function(design, rows) {
  design$x <- design$x[rows, , drop = FALSE]
  design$y <- design$y[rows, , drop = FALSE]
  design$strata <- design$strata[rows]
  design$weights <- design$weights[rows]
  design$offset <- design$offset[rows]
  design$subject <- design$subject[rows]
  design
}

entry_time <- function(y) if (ncol(y) == 3) y[, 1] else rep(-Inf, nrow(y))
exit_time <- function(y) y[, ncol(y) - 1]
has_event <- function(y) y[, ncol(y)] == 1

log_risk <- function(design, coef) {
  lp <- drop(design$x %*% replace(coef, is.na(coef), 0))
  if (is.null(design$offset)) lp else lp + design$offset
}

# Whether each row has an event, in the original order.
events_of_design <- function(design) has_event(design$y)[order(design$row)]

# A fit to rows that we chose, which may be degenerate through no fault of the user's. It is NULL
# where there is none, and notes a warning in `warned` instead of raising it.
attempt_fit <- function(design, ...) {
  warned <- FALSE
  note_warning <- function(condition) {
    warned <<- TRUE
    tryInvokeRestart("muffleWarning")
  }
  fit <- if (any(has_event(design$y))) {
    tryCatch(
      withCallingHandlers(fit_cox_design(design, ...), warning = note_warning),
      error = function(condition) {
        if (!grepl("overflow", conditionMessage(condition), fixed = TRUE)) stop(condition)
      }
    )
  }
  if (!is.null(fit) && all(is.finite(c(fit$var, fit$loglik)))) c(fit, list(warned = warned))
}
