# coxph() miscounts the rows of each transition, and stops or goes wrong, unless the states that
# rows start in come before those that none does, such as death.

with_occupied_states_first <- function(model) {
  states <- attr(model$y, "states")
  if (is.null(states) || model$rules$terms != "coefficients") {
    return(model)
  }
  is_occupied <- states %in% starting_states(model)
  if (!is.unsorted(!is_occupied)) {
    return(model)
  }
  parts <- outcome_parts(model$formula[[2]])
  censored <- levels(as.factor(evaluate_in(parts$event, model$data)))[1]
  wanted <- c(censored, states[order(!is_occupied)])
  if (length(model$transitions)) {
    data_error(
      "survival needs the states that rows start in to come before the others. Give the status ",
      "its levels in the order ", listing(wanted), ", and number the transitions by that."
    )
  }
  parts$event <- call("factor", parts$event, levels = wanted)
  model$formula[[2]] <- as.call(c(quote(Surv), parts))
  model <- with_frame(add_note(
    model, "The states are numbered in the order ", listing(wanted[-1], Inf), ", after any that ",
    "is only an initial one. survival needs those that rows start in to come first."
  ))
  model$y <- kept(model, model$frame[[1]])
  model
}

starting_states <- function(model) {
  if (!is.null(model$columns$istate)) {
    return(unique(kept(model, model$frame[["(istate)"]])))
  }
  if (!has_entry_times(model)) {
    return(NULL)
  }
  id <- kept(model, model$frame[["(id)"]])
  sorted <- order(model$y[, 2])
  is_followed <- duplicated(id[sorted], fromLast = TRUE)
  attr(model$y, "states")[unique(model$y[sorted[is_followed], 3])]
}
