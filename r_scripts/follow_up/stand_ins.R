# Stand-ins (see model/fitting/stand_ins.R) for the functions that reshape and total follow-up.

# as.Date() is slow to read text, and a cohort's dates repeat.
as_dates <- function(text) {
  distinct <- unique(text)
  as.Date(distinct)[match(text, distinct)]
}

repeats_last <- function(x) c(FALSE, x[-1] == x[-length(x)])[seq_along(x)]

quick_pyears <- with_stand_ins(survival::pyears, model.extract = bare_column, as.Date = as_dates)

quick_survexp <- with_stand_ins(
  survival::survexp, survexp.fit = with_stand_ins(survival:::survexp.fit, as.Date = as_dates)
)

# For rbind() of frames that have the same plain columns, or are NULL.
stacked_frames <- function(...) {
  frames <- Filter(length, unname(list(...)))
  if (length(frames) == 1) frames[[1]] else list2DF(do.call(Map, c(c, frames)))
}

quick_finegray <- with_stand_ins(
  survival::finegray, survfit.formula = quick_survfit, model.extract = bare_column,
  rbind = stacked_frames, sort = function(x) sort.int(x, method = "quick"),
  ifelse = function(test, one, zero) as.numeric(test),
  # R is slow to keep the names of repeated rows distinct, and finegray() then drops them.
  `[.data.frame` = function(frame, rows, columns, ...) {
    if (missing(columns)) frame_rows(frame, rows) else `[.data.frame`(frame, rows, columns, ...)
  }
)

# tmerge() has sorted the rows by subject and time when it counts or drops repeated times.
quick_tmerge <- with_stand_ins(
  survival::tmerge, seq = seq.int, factor = factor_of_distinct,
  tapply = function(x, id, summary) {
    if (is.primitive(summary)) tapply(x, id, summary) else repeats_last(x) & repeats_last(id)
  },
  unique = function(x) {
    if (is.data.frame(x)) x[!(repeats_last(x$irow) & repeats_last(x$etime)), ] else unique(x)
  }
)
