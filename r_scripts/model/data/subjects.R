# How rows belong together: as a subject's spells, and as groups within groups.

# The rows by subject and time. A row that lacks its start is placed by its stop.
follow_up_order <- function(y, id, ...) {
  order(id, ifelse(is.na(y[, 1]), y[, 2], y[, 1]), !is.na(y[, 1]), ...)
}

# A number for each run of a subject's rows, in the order `sorted`, up to one that `ends` it.
numbered_spells <- function(id, sorted, ends) {
  starts <- !duplicated(id[sorted]) | c(FALSE, ends[sorted][-length(sorted)])
  replace(replace(integer(length(id)), sorted, cumsum(starts)), is.na(id), NA)
}

# TRUE if each of the `inner` groups lies within one of the `outer`.
lies_within <- function(inner, outer) {
  outer <- match(outer, outer)
  all(outer == outer[match(inner, inner)])
}
