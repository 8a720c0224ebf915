# The two loops of five folds, around a peer's `losses(train, test, count, ...)`, which scores the
# first `count` candidates from one fit.
source("job.R")

cores <- parallel::detectCores()
sign <- if (is.null(events)) 1 else -1

# Each outer fold's score with its penalty in `chosen`.
outer_scores <- function(chosen, cores, ...) {
  sign * unlist(parallel::mclapply(1:5, mc.cores = cores, function(outer) {
    split <- folds[[outer]]$outer
    tail(losses(split$train + 1, split$test + 1, chosen[outer], ...), 1)
  }))
}

nested <- function(cores, ...) {
  tasks <- expand.grid(inner = 1:5, outer = 1:5)
  inner <- parallel::mclapply(seq_len(nrow(tasks)), mc.cores = cores, function(task) {
    fold <- folds[[tasks$outer[task]]]
    rows <- fold$outer$train + 1
    split <- fold$inner[[tasks$inner[task]]]
    losses(rows[split$train + 1], rows[split$test + 1], ...)
  })
  means <- lapply(1:5, function(outer) Reduce(`+`, inner[tasks$outer == outer]) / 5)
  chosen <- sapply(means, function(mean) which(mean <= min(mean) + 1e-12 * abs(min(mean)))[1])
  scores <- outer_scores(chosen, cores, ...)
  list(scores = scores, chosen = chosen - 1, inner = lapply(means, `*`, sign))
}

nested_times <- function(...) {
  times <- timed(function() nested(cores, ...))
  # Forking the workers can cost more than it saves, but only in a short job.
  if (min(times) >= 1) return(times)
  alone <- timed(function() nested(1, ...))
  if (min(alone) < min(times)) alone else times
}
