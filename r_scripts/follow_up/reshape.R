# Follow-up cut at given times. Each piece has its source `.row`, so that Python can carry the other
# columns along with their own types.

# The outcome of the chosen rows, with the row number for its only covariate.
with_row_numbers <- function(model) {
  model$data$.row <- seq_len(nrow(model$data))
  rows <- replace(rep_len(model$chosen, nrow(model$data)), model$undecided, FALSE)
  if (!all(rows)) model$data <- model$data[rows, , drop = FALSE]
  model$subset <- NULL
  model$formula[[3]] <- quote(.row)
  model
}

split_follow_up <- function(model, options) {
  check_split_size(model, options$cut)
  pieces <- run_model(with_row_numbers(model), "survSplit", options)
  if (!is.null(options$episode)) pieces[[options$episode]] <- as.integer(pieces[[options$episode]])
  with_unsplit_statuses(pieces, unclass(model$frame[[1]]))
}

# Where a time is missing, survSplit() reads memory that it never set, and may censor the row.
with_unsplit_statuses <- function(pieces, y) {
  if (anyNA(y)) {
    unsplit <- which(is.na(rowSums(y[pieces$.row, -ncol(y), drop = FALSE])))
    status <- y[pieces$.row[unsplit], ncol(y)]
    found <- pieces[[4]] # after the row, the start and the end
    pieces[[4]][unsplit] <- if (is.factor(found)) levels(found)[status + 1] else status
  }
  pieces
}
