# A trial's subjects, as every analysis in this folder reads them.

# An arm or a subgroup variable with more values than this is taken to be continuous.
most_levels <- 50

# Checks a request, and completes its settings. The exported script starts from the result.
trial_settings <- function(model, settings, name) {
  check_one_row_each(model, name)
  check_blank_flags(model)
  check_endpoints(model$endpoints, model$keep) # an arm's counts and curve pool its strata
  strata <- special_variables(model, "strata")
  arm <- setdiff(names(model$frame)[-1], strata)
  is_one_term <- length(arm) == 1 && all(attr(attr(model$frame, "terms"), "order") == 1)
  if (!is_one_term || !is.null(dim(model$frame[[arm]]))) {
    option_error(
      name, " takes one term for the arm, and any others inside strata(), as in ",
      "Surv(time, status) ~ arm + strata(site). To adjust for covariates, use pb.coxph()."
    )
  }
  arms <- levels(as_levels(kept(model, model$frame[[arm]])))
  if (length(arms) < 2) {
    data_error(arm, " is ", listing(arms), " in every row used, so there is nothing to compare.")
  }
  if (length(arms) > most_levels) {
    data_error(
      arm, " has ", length(arms), " different values, too many for arms. Group it first, or use ",
      "pb.coxph() for a continuous variable."
    )
  }
  is_reordered <- any(bare_names(variables_of(model$given[[3]])) %in% settings$reordered)
  settings$control <- c(settings$control, default_control(arms, is_reordered))[1]
  # 100000 and 1e+05 are one number, but two labels.
  if (!settings$control %in% arms && is.numeric(model$frame[[arm]])) {
    number <- suppressWarnings(as.numeric(settings$control))
    settings$control <- c(arms[as.numeric(arms) %in% number], settings$control)[1]
  }
  if (!settings$control %in% arms) {
    option_error(
      "The control ", listing(settings$control), " is not a level of ", arm,
      " in the rows used. Its levels are ", listing(arms, 20), "."
    )
  }
  settings$etype <- chosen_event(model, settings$etype)
  settings
}

# Only the levels in use, with text in the same order on every machine.
as_levels <- function(values) {
  if (is.character(values)) {
    return(factor(values, text_order(setdiff(values, NA))))
  }
  factor(values, ordered = FALSE)
}

# The columns of a formula or subset that could give another result as factors than as text.
columns_computed_with <- function(texts) {
  code <- lapply(texts, parse_one, "formula or subset")
  called <- unlist(lapply(code, called_names))
  arguments_of(code, setdiff(called, c("~", "+", "strata", text_blind_functions)))
}

# `frame` is the model frame of all rows. The control is the first level of the result's `arm`.
trial_rows <- function(frame, used, settings) {
  strata <- attr(attr(frame, "terms"), "specials")$strata
  rows <- rows_by_time(frame[[1]][used], strata_in(frame)[used], settings$etype)
  arm <- as_levels(frame[[setdiff(2:ncol(frame), strata)]][used])
  rows$arm <- stats::relevel(arm, settings$control)[rows$place]
  rows
}

# As rows[chosen, ], without the cost of row names.
some_rows <- function(rows, chosen) list2DF(lapply(rows, `[`, which(chosen)))

# The rows of one arm and of the control.
against_control <- function(rows, arm) {
  arms <- c(levels(rows$arm)[1], arm)
  codes <- match(levels(rows$arm), arms)[rows$arm]
  rows$arm <- structure(codes, levels = arms, class = "factor")
  some_rows(rows, !is.na(codes))
}

describe_trial <- function(model, settings) {
  variables <- frame_variables(model)
  is_stratum <- vapply(variables, is_call_to, NA, "strata")
  texts <- function(parts) vapply(parts, deparse1, "", backtick = TRUE, USE.NAMES = FALSE)
  given <- variables_of(model$given[[3]])
  strata <- lapply(variables[is_stratum], function(term) {
    parts <- as.list(term)[-1]
    if (is.null(names(parts))) parts else parts[names(parts) == ""]
  })
  c(describe_rows(model), list(
    control = settings$control, outcome = texts(list(model$given[[2]])),
    arm_term = texts(Filter(function(term) !is_call_to(term, "strata"), given)[1]),
    strata = vapply(unlist(strata), deparse1, "", USE.NAMES = FALSE)
  ))
}
