# Data frames that R saved, and what other packages have left on their columns.

# The frame in an RDS file, with its labels, and with each column of a kind that Python can take.
read_data_file <- function(path) describe_frame(readRDS(path))

# The same for the frame `name` in an RData file, or for its only frame.
read_workspace <- function(path, name) {
  workspace <- new.env()
  frames <- Filter(is.data.frame, mget(load(path, workspace), workspace))
  chosen <- if (is.null(name)) frames else frames[names(frames) == name]
  if (length(chosen) == 1) describe_frame(chosen[[1]]) else list(frames = names(frames))
}

describe_frame <- function(data) {
  if (!is.data.frame(data)) {
    return(list(class = class(data)[1]))
  }
  columns <- lapply(flat_columns(data), with_base_class)
  text_attribute <- function(column, name) {
    value <- attr(column, name, exact = TRUE)
    if (is.character(value) && length(value) && !is.na(value[1])) value[[1]] else ""
  }
  row_names <- .row_names_info(data, 0L)
  list(
    names = as.character(names(columns)), columns = unname(lapply(columns, stored_values)),
    kinds = unname(vapply(columns, kind_of_column, "")),
    zones = unname(vapply(columns, text_attribute, "", "tzone")),
    variable_labels = unname(vapply(columns, text_attribute, "", "label")),
    formats = lapply(c(SAS = "sas", Stata = "stata", SPSS = "spss"), function(program) {
      unname(vapply(columns, text_attribute, "", paste0("format.", program)))
    }),
    value_labels = unname(lapply(columns, attr, "labels", exact = TRUE)),
    row_names = if (is.character(row_names)) row_names
  )
}

# Other packages' times, as R's own. Their classes are read by name, since they are not installed.
with_base_class <- function(column) {
  classes <- as.vector(attr(column, "class"))
  label <- attr(column, "label", exact = TRUE)
  bare <- function() `attributes<-`(column, NULL)
  if ("Period" %in% classes) {
    seconds <- c(year = 31557600, month = 2629800, day = 86400, hour = 3600, minute = 60)
    parts <- Map(`*`, attributes(column)[names(seconds)], seconds)
    return(structure(.difftime(Reduce(`+`, parts, bare()), "secs"), label = label))
  }
  if (any(c("Duration", "Interval", "ITime") %in% classes)) {
    return(structure(.difftime(bare(), "secs"), label = label))
  }
  if ("POSIXlt" %in% classes) structure(as.POSIXct(column), label = label) else column
}

kind_of_column <- function(column) {
  kinds <- c("Date", "POSIXct", "difftime", "integer64", "haven_labelled")
  c(intersect(attr(column, "class"), kinds), if (is.character(column)) "character", "other")[1]
}

# Times cross as plain numbers, so that Python can set aside one that is out of its range.
stored_values <- function(column) {
  switch(kind_of_column(column),
    Date = , POSIXct = as.vector(unclass(column)),
    difftime = as.double(.difftime(unclass(column), attr(column, "units")), units = "secs"),
    # Each of these doubles holds the bits of a 64-bit integer.
    integer64 = writeBin(as.vector(unclass(column)), raw(), endian = "little"),
    character = joined_text(as.vector(unclass(column))),
    haven_labelled = unlabelled(column),
    if (is.list(column)) as_frame(list(column), "cells", length(column)) else unname(column)
  )
}

# A million ids cross far quicker as one run of bytes than as strings.
joined_text <- function(text) {
  missing <- if (anyNA(text)) which(is.na(text)) else integer()
  list(bytes = writeBin(enc2utf8(text), raw(), useBytes = TRUE), missing = missing)
}

# The plain values of a labelled column, without those that SPSS declared missing.
unlabelled <- function(column) {
  values <- as.vector(unclass(column))
  values[values %in% attr(column, "na_values")] <- NA
  range <- attr(column, "na_range")
  if (!is.null(range)) values[which(values >= range[1] & values <= range[2])] <- NA
  values
}

# How the file was read belongs with the notes on how the model read its columns.
with_file_notes <- function(model, notes) {
  model$notes <- c(notes, model$notes)
  model
}
