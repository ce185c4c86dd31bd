# Without `istate`, survival infers each row's state from the subject's earlier rows, but only after
# it has dropped the incomplete ones. A subject who had moved on would be back in the first state.

with_states_known <- function(model) {
  y <- .subset2(model$frame, 1)
  id <- model$frame[["(id)"]]
  if (all(model$keep) || !identical(attr(y, "type"), "mcounting") || is.null(id) ||
        !is.null(model$columns$istate) || model$rules$terms == "carried") {
    return(model)
  }
  known <- states_before(y, replace(id, !model$chosen, NA))
  inferred <- states_before(y, replace(id, !model$keep, NA))
  if (!all(model$chosen)) {
    refuse_rows(
      (model$keep & states_before(y, id) != known) %in% TRUE,
      "The subset leaves out an earlier row in which these rows' subjects changed state. Give ",
      "`istate`, the state that each row starts in. To start them afresh, filter the data first."
    )
  }
  # With a formula for each transition, an incomplete row may still count.
  rows <- if (length(model$transitions)) model$chosen & !is.na(y) & !is.na(id) else model$keep
  if (identical(known[rows], inferred[rows])) {
    return(model)
  }
  id <- model$columns$id
  if (!is.null(model$subset)) id <- bquote(replace(.(id), !(.(model$subset)) %in% TRUE, NA))
  name <- unused_name(".state", model$data)
  step <- bquote(.(column_of(name)) <- with(data, states_before(.(model$formula[[2]]), .(id))))
  model <- add_step(model, step, states_before = states_before)
  model$columns$istate <- as.name(name)
  note <- "Each row's state is read from the subject's earlier rows, incomplete ones too."
  with_frame(add_note(model, note))
}

# The state in which each row starts. It is missing after a row whose status is.
states_before <- function(y, id) {
  sorted <- follow_up_order(y, id, na.last = NA)
  entered <- c(0, y[sorted, 3])[seq_along(sorted)]
  is_first <- !duplicated(id[sorted])
  entered[is_first] <- 0
  latest <- cummax(seq_along(sorted) * (is_first | !entered %in% 0))
  states <- c("(s0)", attr(y, "states"))
  factor(replace(rep(NA, length(id)), sorted, states[entered[latest] + 1]), states)
}
