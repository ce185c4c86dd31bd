# What a report needs from R to describe the data.

# For each variable with gaps, the number of dropped rows in which it is missing.
missing_by_variable <- function(model) {
  dropped <- model$frame[!model$keep & model$chosen, , drop = FALSE]
  counts <- vapply(dropped, function(column) sum(!stats::complete.cases(unclass(column))), 0)
  counts[counts > 0]
}

# The columns whose values name subjects, which a report counts and never lists.
identifying_columns <- function(model) {
  is_grouping <- function(variable) grepl("^(cluster|frailty[.a-z]*)[(]", formula_text(variable))
  terms <- Filter(is_grouping, right_variables(model))
  as.character(unlist(lapply(c(terms, model$columns[c("id", "cluster")]), all.vars)))
}

formula_columns <- function(model) all.vars(model$formula)
