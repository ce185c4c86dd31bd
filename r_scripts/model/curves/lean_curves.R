# Plain Kaplan-Meier curves, without the rest of survfit().

# What survfit() does around survfitKM(), without building the model frame again.
lean_kaplan_meier <- function(model, options) {
  groups <- curve_groups(model)
  if (is.null(groups)) groups <- as_factor(rep(1L, nrow(model$y)), "1", FALSE)
  # The correction for ties counts rows, whatever their weights.
  rows <- if (!identical(options$ctype, 2)) counted_rows(groups, model$y)
  if (is.null(rows)) rows <- list(x = groups, y = with_ties_mended(model$y))
  arguments <- lapply(stats::setNames(nm = names(rows)), as.name)
  fit <- eval(as.call(c(quote(quick_kaplan_meier), arguments, options)), rows)
  fit$n <- tabulate(groups, nlevels(groups))
  fit$counts <- NULL
  fit$strata <- fit$strata[fit$strata > 0]
  dropped <- which(!model$keep[model$chosen])
  if (length(dropped)) {
    fit$na.action <- structure(dropped, names = which(model$chosen & !model$keep), class = "omit")
  }
  fit$call <- model_call(model, "survfit", options)
  structure(fit, class = "survfit")
}

# Follow-up in whole days has far fewer kinds of row than a registry has rows. This gives each kind
# once, with its count for a weight, or NULL if there is nothing to gain.
counted_rows <- function(groups, y) {
  time <- if (ncol(y) == 2) as_whole(.subset(y, seq_along(groups)))
  span <- if (!is.null(time) && min(time) >= 0) max(time) + 1 else Inf
  if (span * nlevels(groups) > length(groups) || span > 1e7) {
    return(NULL)
  }
  shape <- as.integer(c(span, 2, nlevels(groups)))
  status <- .subset(y, length(time) + seq_along(time))
  counts <- tabulate(1 + time + span * (status + 2 * unclass(groups) - 2), prod(shape))
  kinds <- arrayInd(which(counts > 0), shape)
  list(
    x = as_factor(kinds[, 3], levels(groups), FALSE), weights = as.double(counts[counts > 0]),
    y = quick_surv(kinds[, 1] - 1, kinds[, 2] == 2)
  )
}
