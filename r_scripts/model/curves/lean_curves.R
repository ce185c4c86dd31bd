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
  time <- as_whole(y[, ncol(y) - 1])
  span <- if (length(time)) max(time) + 1 else Inf
  is_crowded <- span * nlevels(groups) <= length(groups) && span <= 1e7
  start <- if (is_crowded && ncol(y) == 3) as_whole(y[, 1]) else time
  if (!is_crowded || is.null(start) || min(start) < 0) {
    return(NULL)
  }
  # Each group has two cells for each time: its censorings, and then its events.
  width <- 2L * as.integer(span)
  first <- (as.integer(groups) - 1L) * width + 1L
  counted <- function(places) {
    counts <- tabulate(first + places, width * nlevels(groups))
    used <- which(counts > 0L)
    list(cells = used - 1L, ends = cumsum(counts[used]))
  }
  exits <- counted(2L * time + as.integer(y[, ncol(y)]))
  # A curve depends only on how many enter and leave at each time, so the k-th entry of a group can
  # go with its k-th exit.
  entries <- if (ncol(y) == 3) counted(start)
  ends <- if (is.null(entries)) exits$ends else sort(union(exits$ends, entries$ends))
  cells <- function(side) side$cells[findInterval(ends, side$ends, left.open = TRUE) + 1L]
  exit <- cells(exits)
  outcome <- list((exit %% width) %/% 2L, exit %% 2L == 1L)
  list(
    x = as_factor(exit %/% width + 1L, levels(groups)), weights = diff(c(0, ends)),
    y = do.call(quick_surv, c(if (ncol(y) == 3) list(cells(entries) %% width), outcome))
  )
}
