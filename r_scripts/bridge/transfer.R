# Values on their way from and to Python.

# The attributes are set directly, since data.frame() would change non-syntactic names and take a
# column named `row.names` for its own argument.
as_frame <- function(columns, names, rows) {
  attributes(columns) <- list(
    names = names, class = "data.frame", row.names = .set_row_names(as.integer(rows))
  )
  columns
}

as_factor <- function(codes, levels, ordered = FALSE) {
  attr(codes, "levels") <- levels
  `class<-`(codes, c(if (ordered) "ordered", "factor"))
}

# Reduces any value to vectors and lists, with only the attributes that Python reads.
portable <- function(x) {
  if (is.null(x)) {
    return(NULL)
  }
  if (is.atomic(x) && is.null(attributes(x))) {
    return(if (is.character(x)) portable_text(x) else x)
  }
  if (inherits(x, "pybridge_key")) {
    return(x)
  }
  if (is.data.frame(x)) {
    return(portable_frame(x))
  }
  if (inherits(x, "POSIXlt")) x <- as.POSIXct(x)
  if (is.list(x)) {
    return(portable_list(unclass(x)))
  }
  if (is.atomic(x)) portable_vector(x) else portable_text(as_text(x))
}

portable_list <- function(x) {
  items <- as.list(x)
  is_ready <- lengths(lapply(items, attributes)) == 0 &
    vapply(items, typeof, "") %in% c("NULL", "logical", "integer", "double")
  items[!is_ready] <- lapply(items[!is_ready], portable)
  with_plain_names(items, names(items))
}

with_plain_names <- function(x, names) {
  attributes(x) <- if (!is.null(names)) list(names = plain_text(names))
  x
}

plain_text <- function(x) if (!is.null(x)) enc2utf8(as.character(unname(x)))

as_text <- function(x) {
  if (is.language(x)) deparse1(x) else paste(utils::capture.output(print(x)), collapse = "\n")
}

portable_vector <- function(x) {
  found <- attributes(x)
  kept <- lapply(found[intersect(c("names", "levels", "tzone", "units"), names(found))], plain_text)
  kept$dim <- unname(found[["dim"]])
  if (!is.null(found$dimnames)) kept$dimnames <- lapply(unname(found$dimnames), plain_text)
  classes <- intersect(found$class, c("ordered", "factor", "Date", "POSIXct", "difftime"))
  if (length(classes)) kept$class <- classes
  if (isS4(x)) x <- asS4(x, FALSE, complete = FALSE)
  attributes(x) <- NULL
  if (is.character(x)) x <- portable_text(x)
  kept[names(attributes(x))] <- attributes(x)
  attributes(x) <- kept
  x
}

# Long text crosses as codes, so that Python decodes each distinct string once.
portable_text <- function(x) {
  if (length(x) < 100) {
    return(enc2utf8(x))
  }
  distinct <- unique(x[!is.na(x)])
  structure(match(x, distinct), levels = enc2utf8(distinct), class = "pybridge_text")
}

portable_frame <- function(x) {
  columns <- flat_columns(x)
  frame <- with_plain_names(lapply(columns, portable), as.character(names(columns)))
  rows <- .row_names_info(x, 0L)
  structure(frame, class = "data.frame", row.names = if (is.null(rows)) integer() else rows)
}

# Splits a matrix, a Surv object or a data frame that is nested in a frame into plain columns.
flat_columns <- function(x) {
  pieces <- lapply(seq_along(x), function(i) {
    column <- .subset2(x, i)
    if (length(dim(column)) != 2) {
      return(stats::setNames(list(column), names(x)[i]))
    }
    inner <- flat_columns(if (is.data.frame(column)) column else as.data.frame(unclass(column)))
    single <- length(inner) == 1
    stats::setNames(inner, if (single) names(x)[i] else paste(names(x)[i], names(inner), sep = "."))
  })
  as.list(unlist(pieces, recursive = FALSE))
}
