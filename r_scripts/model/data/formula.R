# Reading formulas, and walking through their parts.

r_constants <- c("T", "F", "pi", "contr.treatment", "contr.sum", "contr.helmert", "contr.poly")

parse_one <- function(text, what) {
  parsed <- tryCatch(parse(text = text, encoding = "UTF-8"), error = conditionMessage)
  if (is.character(parsed) || length(parsed) != 1) {
    data_error(
      "R cannot read the ", what, " ", listing(text), ". Put a column name that has spaces or ",
      "signs in backquotes, as in `body weight`.", if (is.character(parsed)) paste0("\n", parsed)
    )
  }
  if (grepl("::", text, fixed = TRUE)) without_namespaces(parsed[[1]]) else parsed[[1]]
}

parse_formula <- function(text) {
  formula <- parse_one(text, "formula")
  if (!is_call_to(formula, "~") || length(formula) != 3) {
    data_error(
      "A formula has an outcome, a ~ and terms, as in Surv(time, status) ~ age; ",
      listing(text), " does not."
    )
  }
  formula
}

is_call_to <- function(expression, functions) {
  is.call(expression) && is.name(expression[[1]]) && any(as.character(expression[[1]]) == functions)
}

is_frailty <- function(variable) {
  is_call_to(variable, c("frailty", "frailty.gamma", "frailty.gaussian", "frailty.t"))
}

# Applies `change` to every call, innermost first.
rewrite_calls <- function(expression, change) {
  if (!is.call(expression)) {
    return(expression)
  }
  for (i in seq_along(expression)[-1]) {
    if (is.call(expression[[i]])) expression[[i]] <- rewrite_calls(expression[[i]], change)
  }
  change(expression)
}

# Removes prefixes such as stats::. R recognises a special term only by its bare name, and would fit
# stats::offset(x) as a covariate.
without_namespaces <- function(expression) {
  rewrite_calls(expression, function(call) {
    name <- call[[1]]
    if (is_call_to(name, c("::", ":::")) &&
          as.character(name[[2]]) %in% c("survival", "stats", "splines", "base")) {
      call[[1]] <- name[[3]]
    }
    call
  })
}

formula_operators <- c("~", "+", "-", "*", "/", ":", "^", "(", "%in%")

# Applies `change` to each variable of a formula: the parts between its operators.
rewrite_variables <- function(expression, change) {
  if (!is_call_to(expression, formula_operators)) {
    return(if (is.language(expression)) change(expression) else expression)
  }
  for (i in seq_along(expression)[-1]) expression[[i]] <- rewrite_variables(expression[[i]], change)
  expression
}

variables_of <- function(expression) {
  if (!is_call_to(expression, formula_operators)) {
    return(if (is.language(expression)) list(expression))
  }
  c(variables_of(expression[[2]]), if (length(expression) > 2) variables_of(expression[[3]]))
}

# The later formulas of a multi-state model name states on the left, and options after a slash.
transition_terms <- function(formula) before_slash(formula[[3]])

before_slash <- function(terms) {
  if (!is_call_to(terms, c("+", "-", "*", "/")) || length(terms) != 3) {
    return(terms)
  }
  left <- before_slash(terms[[2]])
  if (is_call_to(terms, "/") || !identical(left, terms[[2]])) {
    return(left)
  }
  terms[[3]] <- before_slash(terms[[3]])
  terms
}

# The names that must be columns, and those that are R's constants unless a column has the name.
formula_names <- function(formulas, expressions = NULL) {
  parsed <- lapply(formulas, parse_formula)
  sides <- c(parsed[seq_along(parsed) == 1], lapply(parsed[-1], transition_terms))
  variables <- unlist(lapply(sides, variables_of), recursive = FALSE)
  outcome <- if (length(parsed) && is.call(parsed[[1]][[2]])) as.list(parsed[[1]][[2]])[-1]
  bare <- bare_names(c(variables, outcome))
  others <- lapply(expressions, parse_one, what = "expression")
  used <- unique(as.character(unlist(lapply(c(variables, others), all.vars))))
  constants <- setdiff(intersect(used, r_constants), bare)
  list(required = setdiff(used, constants), optional = constants)
}

# The formula with `.` written out as `names`, and without the variables that it takes out again.
written_out <- function(text, names) {
  formula <- parse_formula(text)
  has_dot <- "." %in% all.vars(formula[[3]])
  columns <- as_frame(rep(list(numeric()), length(names)), names, 0)
  terms <- stats::terms(eval(formula, baseenv()), data = columns, simplify = TRUE)
  if (has_dot || !all(all.vars(formula) %in% all.vars(terms))) formula_text(terms) else text
}

# Where a formula looks for names: its data, then survival and R's own packages, not the workspace.
formula_scope <- function(data, functions = attr(data, "functions")) {
  scope <- list2env(list(data = data, ns = splines::ns, bs = splines::bs),
    parent = as.environment("package:survival")
  )
  for (definition in functions) eval(definition, scope)
  scope
}

# tt() is not a real function: coxph() interprets it. Here it returns its argument unchanged.
evaluate_in <- function(expression, data) {
  if (is.name(expression) && !is.null(column <- .subset2(data, as.character(expression)))) {
    return(column)
  }
  scope <- formula_scope(NULL, attr(data, "functions"))
  eval(expression, data, list2env(list(tt = identity), parent = scope))
}

formula_text <- function(formula) {
  attributes(formula) <- NULL
  paste(trimws(deparse(formula, width.cutoff = 500)), collapse = " ")
}

updated_formula <- function(model, new) {
  parsed <- parse_one(new, "formula")
  if (length(parsed) == 3 && !"." %in% all.vars(parsed)) {
    return(new)
  }
  formula_text(stats::update(eval(model$given, baseenv()), eval(parsed, baseenv())))
}
