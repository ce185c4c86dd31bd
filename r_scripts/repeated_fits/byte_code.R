# The worker leaves its R code uncompiled, since most of it is vectorised. The small steps around
# each marker's fit are not. Compiling them takes a tenth of a second, and saves a fifth of a loop.

markers_worth_compiling <- 2000

marker_steps <- list2env(list(since_collection = 0, uncompiled = c(
  "fit_marker_design", "coded_marker", "marker_rows", "design_of_rows", "has_robust_variance",
  "sorted_fitter", "counting_fitter", "compiled_columns", "compiled_cox_fit", "if_settled",
  "is_well_conditioned", "unstacked", "unless_troubled"
)))

compile_marker_steps <- function() {
  for (name in marker_steps$uncompiled) {
    step <- get(name)
    assign(name, compiler::cmpfun(step), environment(step))
  }
  marker_steps$uncompiled <- NULL
}

# Compiled steps make too few small objects to set off R's garbage collection, so without this their
# vectors would fill the heap.
collect_after_markers <- function(count) {
  marker_steps$since_collection <- marker_steps$since_collection + count
  if (marker_steps$since_collection >= 500) {
    gc(verbose = FALSE, full = FALSE)
    marker_steps$since_collection <- 0
  }
}
