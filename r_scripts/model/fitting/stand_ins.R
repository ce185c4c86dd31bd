# survival's own functions, run with quicker stand-ins for their slowest steps.
#
# Each stand-in returns exactly what the step would, for the uses that the pinned version makes of
# it. Any other version runs as it is.

# `fun` itself, except that it finds `...` in place of the functions of those names.
with_stand_ins <- function(fun, ...) {
  if (is_pinned_survival()) environment(fun) <- list2env(list(...), parent = environment(fun))
  fun
}

# For the test of which columns hold only 0 and 1. The first rows rule out nearly every other.
test_columns <- function(x, margin, holds) {
  first <- seq_len(min(nrow(x), 20))
  column <- function(j) x[seq.int((j - 1) * nrow(x) + 1, length.out = nrow(x))] # without row names
  vapply(seq_len(ncol(x)), function(j) holds(x[first, j]) && holds(column(j)), NA)
}

# For btree(), which recurses: the nodes of a complete binary tree, from left to right.
tree_order <- function(size) {
  nodes <- seq_len(size)
  order((nodes + 0.5) / 2^floor(log2(nodes)), method = "radix") - 1L
}

quick_coxph_fit <- with_stand_ins(survival::coxph.fit, apply = test_columns)

quick_agreg_fit <- with_stand_ins(survival::agreg.fit, apply = test_columns)

quick_concordancefit <- with_stand_ins(survival::concordancefit, btree = tree_order)
