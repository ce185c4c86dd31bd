# The worker leaves its R code uncompiled, since most of it is vectorised. The small steps around
# each marker's fit are not. Compiling them takes a tenth of a second, and saves a fifth of a loop.

markers_worth_compiling <- 2000

marker_steps <- list2env(list(uncompiled = c(
  "fit_marker_design", "coded_marker", "marker_rows", "design_of_rows", "has_robust_variance",
  "sorted_fitter", "counting_fitter", "compiled_columns", "compiled_cox_fit", "if_settled",
  "is_well_conditioned"
)))

compile_marker_steps <- function() {
  for (name in marker_steps$uncompiled) {
    step <- get(name)
    assign(name, compiler::cmpfun(step), environment(step))
  }
  marker_steps$uncompiled <- NULL
}
