# Runs the user's own R code, for pb.r().

run_user_code <- function(code, arguments, names, folder) {
  restore <- session_restorer()
  on.exit(restore())
  setwd(folder)
  compiler::enableJIT(3)
  scope <- new.env(parent = globalenv())
  expressions <- parse(text = code, encoding = "UTF-8")
  value <- eval(expressions, scope)
  if (!is.function(value)) {
    if (length(arguments)) {
      option_error("pb.r() got arguments, so its code must be a function: 'function(d) nrow(d)'.")
    }
    return(value)
  }
  # Arguments go by symbol: a function that records its call would otherwise hold all the data.
  symbols <- sprintf(".arg%d", seq_along(arguments))
  list2env(stats::setNames(c(list(value), arguments), c(".function", symbols)), scope)
  eval(as.call(c(quote(.function), stats::setNames(lapply(symbols, as.name), names))), scope)
}

# Settings such as contrasts or the collation would silently change every later fit.
session_restorer <- function() {
  before <- list(
    options = options(), folder = getwd(), random = RNGkind(), zone = Sys.getenv("TZ"),
    characters = Sys.getlocale("LC_CTYPE")
  )
  function() {
    while (sink.number() > 0) sink()
    grDevices::graphics.off()
    options(before$options)
    options(survfit.rmean = NULL, survfit.print.rmean = NULL)
    setwd(before$folder)
    if (!identical(RNGkind(), before$random)) do.call(RNGkind, as.list(before$random))
    Sys.setenv(TZ = before$zone)
    Sys.setlocale("LC_CTYPE", before$characters)
    Sys.setlocale("LC_COLLATE", "C")
    compiler::enableJIT(0)
  }
}
