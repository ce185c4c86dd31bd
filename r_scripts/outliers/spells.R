# What the test judges is a spell: a subject's rows up to an event, or to the end of follow-up.
# Where each subject has one row, a spell is a row.

# Adds to a sorted design each row's `spell`, each spell's `first` and `last` row, and
# `spell_groups`, the spells of each stratum. Spells are numbered in the order of their last rows.
with_spells <- function(design) {
  rows <- seq_len(nrow(design$y))
  design$spell <- design$first <- design$last <- rows
  design$spell_groups <- design$groups
  if (ncol(design$y) == 2 || !anyDuplicated(design$subject)) {
    return(design)
  }
  path <- order(design$subject, design$y[, 1])
  y <- design$y[path, , drop = FALSE]
  goes_on <- diff(design$subject[path]) == 0 & !has_event(y)[-nrow(y)] & y[-1, 1] >= y[-nrow(y), 2]
  starts <- c(TRUE, !goes_on)
  last <- path[c(!goes_on, TRUE)]
  design$last <- sort(last)
  design$first <- path[starts][order(last)]
  design$spell[path] <- match(last, design$last)[cumsum(starts)]
  is_last <- rows %in% last
  design$spell_groups <- lapply(design$groups, function(group) design$spell[group[is_last[group]]])
  design
}

# Sums the rows of a matrix within each spell.
spell_sums <- function(design, values) {
  if (length(design$last) == nrow(values)) values else unname(rowsum(values, design$spell))
}

# Each spell as one row, from its first entry to its last exit, with its last covariates.
spell_design <- function(design) {
  spells <- design_subset(design, design$last)
  if (ncol(design$y) == 3) spells$y[, 1] <- design$y[design$first, 1]
  spells$groups <- design$spell_groups
  spells
}

# For each row, the spell that speaks for its subject: the one with the strongest evidence.
leading_spell <- function(design, adjusted, surprise) {
  if (!anyDuplicated(design$subject)) {
    return(design$spell)
  }
  ranked <- order(adjusted, -surprise)
  ranked[match(design$subject, design$subject[design$last][ranked])]
}
