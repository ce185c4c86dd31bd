# survival's own functions, run with quicker stand-ins for their slowest steps.
#
# Each stand-in returns exactly what the step would, for the uses that the pinned version makes of
# it. Any other version runs as it is.

# `fun` itself, except that it finds `...` in place of the functions of those names. An exported
# script gets the "original".
with_stand_ins <- function(fun, ...) {
  original <- substitute(fun)
  if (is_pinned_survival()) {
    environment(fun) <- list2env(list(..., `[.Surv` = `[.Surv`), parent = environment(fun))
  }
  `attr<-`(fun, "original", original)
}

# survival's method copies the whole outcome to read a part of it. Our own code finds this one too.
`[.Surv` <- function(x, i, j, drop = TRUE) {
  if (missing(i)) i <- seq_len(dim(x)[1])
  if (missing(j)) survival:::`[.Surv`(x, i) else .subset(x, i, j, drop = drop)
}

# Compiled code would not look for a stand-in for an operator.
uncompiled <- function(fun) `body<-`(fun, value = body(fun))

# For the test of which columns hold only 0 and 1. The first rows rule out nearly every other.
test_columns <- function(x, margin, holds) {
  first <- seq_len(min(nrow(x), 20))
  vapply(seq_len(ncol(x)), function(j) holds(x[first, j]) && holds(unname(x[, j])), NA)
}

# For btree(), which recurses: the nodes of a complete binary tree, from left to right.
tree_order <- function(size) {
  nodes <- 0L
  while (length(nodes) < size) {
    leaves <- length(nodes):(2L * length(nodes))
    nodes <- rbind(leaves, c(nodes, NA))[seq_len(2L * length(nodes) + 1L)]
  }
  nodes[nodes < size]
}

# For order(). Times in whole days sort several times as quickly as integers.
order_quickly <- function(...) {
  if (...length() == 1 && isFALSE(is.unsorted(..1))) {
    return(seq_along(..1))
  }
  quicker <- function(x) if (is.double(x) && !is.null(whole <- as_whole(x))) whole else x
  if (length(..1) < 2000) order(...) else do.call(order, lapply(list(...), quicker))
}

# For sort() of numbers, none of them missing.
sort_quickly <- function(x) x[order_quickly(x)]

# factor() writes every number as text. Here it writes each distinct one, and whole numbers that are
# their own levels, such as ids, only when the levels are read.
factor_of_distinct <- function(x, ..., exclude = NA) {
  if (!is.numeric(x) || any(names(attributes(x)) != "names")) {
    return(factor(x, ..., exclude = exclude))
  }
  distinct <- unique(x)
  if (is.integer(x) && !anyNA(x) && (!...length() || identical(list(...), list(distinct)))) {
    if (!...length()) distinct <- sort_quickly(distinct)
    return(`names<-`(as_factor(match(x, distinct), as.character(distinct)), names(x)))
  }
  coded <- factor(distinct, ..., exclude = exclude)
  `attributes<-`(.subset(coded, match(x, distinct)), c(attributes(coded), attributes(x)))
}

# unique() would write out all the levels of a factor.
unique_quickly <- function(x) {
  if (is.factor(x)) as_factor(unique(as.integer(x)), levels(x), is.ordered(x)) else unique(x)
}

# For model.extract() and model.response(), where the result has no use for the rows' names.
bare_column <- function(frame, role = "response") {
  .subset2(frame, if (role == "response") 1 else paste0("(", role, ")"))
}

# For ifelse() on numbers, where nearly every element takes the same side.
choose_quickly <- function(test, yes, no) {
  is_plain <- function(x) !is.object(x) && length(x) == length(test)
  if (isTRUE(all(test)) && is_plain(yes)) {
    return(`attributes<-`(yes, attributes(test)))
  }
  if (all(test, na.rm = TRUE) || !is.double(no) || !is_plain(no)) {
    return(ifelse(test, yes, no))
  }
  passed <- which(test)
  if (length(passed)) no[passed] <- if (length(yes) == 1) yes else yes[passed]
  if (anyNA(test)) no[is.na(test)] <- NA
  `attributes<-`(no, attributes(test))
}

# For findInterval(), which starts each search where the last one ended.
find_in_order <- function(x, ...) {
  sorted <- order_quickly(c(x))
  replace(sorted, sorted, findInterval(x[sorted], ...))
}

quick_aeq_surv <- with_stand_ins(survival::aeqSurv, findInterval = find_in_order)

quick_surv <- with_stand_ins(survival::Surv, ifelse = choose_quickly)

quick_coxph_fit <- with_stand_ins(survival::coxph.fit, apply = test_columns, order = order_quickly)

quick_agreg_fit <- with_stand_ins(survival::agreg.fit, apply = test_columns, order = order_quickly)

quick_coxpenal_fit <- with_stand_ins(
  survival:::coxpenal.fit,
  apply = function(x, margin, f) if (identical(f, sum)) apply(x, 2, f) else test_columns(x, 2, f)
)

quick_concordancefit <- with_stand_ins(
  survival::concordancefit, btree = tree_order, aeqSurv = with_ties_mended, order = order_quickly,
  sort = sort_quickly, is.na = function(x) anyNA(unclass(x))
)

# strata() ends by labelling codes that already run from 1 up.
quick_strata <- with_stand_ins(survival::strata, sort = sort_quickly, factor = function(x, labels) {
  if (missing(labels)) {
    return(factor_of_distinct(x))
  }
  if (anyDuplicated(labels) || anyNA(labels)) factor(x, labels = labels) else as_factor(x, labels)
})

quick_survreg_fit <- with_stand_ins(survival::survreg.fit, ifelse = choose_quickly)

quick_survreg_residuals <- with_stand_ins(survival:::residuals.survreg, ifelse = choose_quickly)

quick_survcheck2 <- if (is_pinned_survival()) {
  with_stand_ins(
    survival:::survcheck2, factor = factor_of_distinct,
    table = with_stand_ins(table, factor = factor_of_distinct)
  )
}

quick_survcheck <- with_stand_ins(
  survival::survcheck, survcheck2 = quick_survcheck2, factor = factor_of_distinct,
  model.response = bare_column, model.extract = bare_column
)

quick_split <- with_stand_ins(
  survival::survSplit, model.response = bare_column,
  `[.data.frame` = function(frame, rows, columns, drop) frame_rows(frame[columns], rows)
)

quick_confint <- with_stand_ins(survival:::survfit_confint, ifelse = choose_quickly)

quick_cox_curves <- with_stand_ins(
  survival:::survfit.coxph, survfit_confint = quick_confint,
  coxsurv.fit = with_stand_ins(survival::coxsurv.fit, apply = function(x, margin, cumsum) {
    vapply(seq_len(ncol(x)), function(j) cumsum(x[, j]), numeric(nrow(x)))
  })
)

quick_kaplan_meier <- with_stand_ins(
  survival::survfitKM, order = order_quickly, sort = sort_quickly, factor = factor_of_distinct,
  survfit_confint = quick_confint,
  all.equal = function(weights, ones) sum(abs(weights - 1)) <= 1.5e-8 * sum(weights[weights != 1])
)

quick_zph <- with_stand_ins(
  survival::cox.zph, survfitKM = quick_kaplan_meier, order = order_quickly,
  findInterval = find_in_order, factor = function(ones) as_factor(ones, "1")
)

# Each iteration scales the columns of a large matrix by multiplying it with a diagonal one. The
# iterations magnify rounding errors, so these stand-ins add the same numbers in the same order.
quick_turnbull <- function(...) {
  with_stand_ins(
    uncompiled(survival:::survfitTurnbull),
    diag = function(x, size) list(x),
    `%*%` = function(a, b) if (is.list(b)) a * rep.int(b[[1]], rep(nrow(a), ncol(a))) else a %*% b,
    apply = function(x, margin, sum) if (margin == 1) rowSums(x) else colSums(x)
  )(...)
}

quick_survfit <- with_stand_ins(
  survival:::survfit.formula,
  model.response = bare_column, model.extract = bare_column, aeqSurv = with_ties_mended,
  strata = quick_strata, survcheck2 = quick_survcheck2, factor = factor_of_distinct,
  survfitTurnbull = quick_turnbull,
  survfitKM = with_stand_ins(uncompiled(quick_kaplan_meier), .Call = with_jackknife_sums),
  survfitAJ = with_stand_ins(
    uncompiled(survival:::survfitAJ), survcheck2 = quick_survcheck2, factor = factor_of_distinct,
    .Call = with_jackknife_sums, survfit_confint = quick_confint, unique = unique_quickly
  )
)
