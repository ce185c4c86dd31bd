# Loads pybridge's R code. The worker sources this file, and so can you: see docs/developing.md.
#
# Each folder becomes an environment of that name. `model` sees `bridge`, and every other folder is
# an analysis, which sees those two and itself. None sees the workspace.

# survival takes only expm() from Matrix, which needs half a second to load and then makes each full
# garbage collection several times as long. So Matrix is loaded when expm() is first used.
local({
  import_lazily <- function(self, ns, vars, ...) {
    if (!identical(vars, "expm")) {
      return(namespaceImportFrom(self, ns, vars, ...))
    }
    delayedAssign("expm", Matrix::expm, baseenv(), parent.env(self))
  }
  load_namespace <- loadNamespace
  environment(load_namespace) <- list2env(
    list(namespaceImportFrom = import_lazily), parent = .BaseNamespaceEnv
  )
  load_namespace("survival")
}, new.env(parent = baseenv()))

library(survival)

local({
  shared <- c("bridge", "model")
  sourced <- Filter(Negate(is.null), lapply(sys.frames(), function(frame) frame$ofile))
  home <- dirname(sourced[[length(sourced)]])
  if (!file.exists(file.path(home, "load.R"))) home <- "." # as after source(chdir = TRUE)

  # `origins` gives the file of each name that the folder can already see.
  load_folder <- function(folder, parent, origins) {
    scope <- new.env(parent = parent)
    for (file in list.files(file.path(home, folder), "[.]R$", recursive = TRUE)) {
      path <- file.path(folder, file)
      for (code in parse(file.path(home, path), encoding = "UTF-8")) {
        if (!identical(code[[1]], quote(`<-`))) stop(path, " may only define names.", call. = FALSE)
        name <- as.character(code[[2]])
        if (!is.null(origins[[name]])) {
          stop(name, " is defined twice: in ", origins[[name]], " and ", path, ".", call. = FALSE)
        }
        origins[[name]] <- path
        eval(code, scope)
      }
    }
    list(scope = scope, origins = origins)
  }

  loaded <- list(scope = as.environment("package:survival"), origins = list())
  folders <- list()
  for (folder in union(shared, list.dirs(home, full.names = FALSE, recursive = FALSE))) {
    found <- load_folder(folder, loaded$scope, loaded$origins)
    if (folder %in% shared) loaded <- found
    folders[[folder]] <- found$scope
  }
  folders
}, new.env(parent = baseenv()))
