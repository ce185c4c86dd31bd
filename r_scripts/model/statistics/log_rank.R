# The log-rank test and its relatives.

log_rank_test <- function(model, options) {
  if (has_special(model, "cluster")) {
    option_error(
      "survdiff() would take each cluster for a group. For a test that allows for clusters, use ",
      "pb.coxph() with `cluster`."
    )
  }
  options$etype <- chosen_event(model, options$etype)
  test <- rank_test(model, options)
  c(describe_rows(model), list(
    groups = group_labels(if (is.null(names(test$n))) "all" else names(test$n), model),
    n = as.numeric(test$n), observed = over_strata(test$obs), expected = over_strata(test$exp),
    var = as.numeric(test$var), chisq = test$chisq,
    df = if (is.null(test$df)) max(1, sum(over_strata(test$exp) > 0) - 1) else test$df
  ))
}

# survdiff()'s own printout where its test is the one that is reported, and else only the counts.
log_rank_text <- function(model, options) {
  test <- rank_test(model, options)
  is_survivals <- is.null(test$df)
  shown <- if (is_survivals) {
    run_model(model, "survdiff", options)
  } else {
    cbind(N = test$n, Observed = over_strata(test$obs), Expected = over_strata(test$exp))
  }
  list(text = printout(shown), has_test = is_survivals)
}

# The parts of survdiff()'s result, with `df` if the test is not survdiff()'s own.
rank_test <- function(model, options) {
  is_survivals <- all(names(options) == "rho")
  test <- if (is_survivals) lean_survdiff(model, options) else own_rank_test(model, options)
  if (is.null(test)) run_model(model, "survdiff", options) else test
}

over_strata <- function(x) if (is.matrix(x)) rowSums(x) else x

# survdiff()'s numbers from its compiled routine, or NULL if the model needs survdiff() itself.
lean_survdiff <- function(model, options) {
  is_plain <- is_pinned_survival() && attr(model$y, "type") == "right" && !has_offset(model) &&
    all(attr(attr(model$frame, "terms"), "order") == 1)
  groups <- if (is_plain) rank_test_groups(model)
  count <- nlevels(groups)
  if (count < 2) {
    return(NULL)
  }
  rows <- rows_by_time(model$y, strata_of(model))
  sizes <- tabulate(rows$stratum)
  sorted <- order(rows$stratum, method = "radix")
  found <- .C(
    survival:::Csurvdiff2, nrow(rows), count, length(sizes), as.double(c(options$rho, 0)[1]),
    rows$time[sorted], as.integer(rows$status)[sorted], as.integer(groups)[rows$place[sorted]],
    tabulate(cumsum(sizes), nrow(rows)),
    obs = matrix(0, count, length(sizes)), exp = matrix(0, count, length(sizes)),
    var = matrix(0, count, count), double(count), double(nrow(rows))
  )
  c(found[c("obs", "exp", "var")], list(n = group_sizes(groups)), survdiff_statistic(found))
}

# Where the strata keep some groups apart, the variance is singular. survdiff() then stops or, by
# rounding, counts degrees of freedom for comparisons that were never made.
survdiff_statistic <- function(found) {
  scores <- list(observed = rowSums(found$obs), expected = rowSums(found$exp), var = found$var)
  free <- which(scores$expected > 0)[-1]
  if (!length(free)) {
    return(list(chisq = 0))
  }
  if (max(scores$var) <= 1e-13 * sum(scores$expected)) refuse_uninformative()
  test <- score_test(scores)
  if (test$df < length(free)) {
    return(test)
  }
  excess <- (scores$observed - scores$expected)[free]
  list(chisq = sum(solve(scores$var[free, free], excess) * excess))
}

# The tests that survdiff() lacks, with the parts of its result.
own_rank_test <- function(model, options) {
  check_one_row_each(model, "This test")
  rows <- rows_by_time(model$y, strata_of(model), options$etype)
  groups <- compared_groups(model)[rows$place]
  rho <- c(options$rho, 0)[1]
  weighting <- if (is.null(options$weighting)) c(rho, options$gamma) else options$weighting
  scores <- if (is.null(options$etype)) {
    rank_scores(rows, groups, weighting)
  } else {
    gray_scores(rows, groups, rho)
  }
  test <- score_test(scores)
  if (test$df == 0) refuse_uninformative()
  c(test, list(
    n = group_sizes(groups), obs = scores$observed, exp = scores$expected, var = scores$var
  ))
}

group_sizes <- function(groups) stats::setNames(tabulate(groups, nlevels(groups)), levels(groups))

refuse_uninformative <- function() {
  data_error(
    "No event with any weight happens while two groups are at risk in its stratum, so there is ",
    "nothing to test."
  )
}

group_variables <- function(model) {
  .subset(model$frame, setdiff(names(model$frame)[-1], special_variables(model, "strata")))
}

# The group of each kept row, as survdiff() labels it, or NULL.
rank_test_groups <- function(model) {
  variables <- lapply(group_variables(model), kept, model = model)
  if (length(variables) != 1 || !is.null(dim(variables[[1]]))) {
    return(if (length(variables)) survival::strata(variables))
  }
  # strata() would write every row's value as text.
  distinct <- lapply(variables, unique)
  survival::strata(distinct)[match(unclass(variables[[1]]), unclass(distinct[[1]]))]
}

compared_groups <- function(model) {
  groups <- rank_test_groups(model)
  if (nlevels(groups) < 2) data_error("There is only one group, so there is nothing to compare.")
  groups
}

# A code that rows share if only their strata could tell them apart. Each endpoint has its own.
row_groups <- function(model) {
  columns <- as.data.frame(lapply(group_variables(model), unclass))
  keys <- do.call(paste, c(unname(columns), list(model$endpoints$codes, logical(nrow(model$data)))))
  match(keys, keys)
}
