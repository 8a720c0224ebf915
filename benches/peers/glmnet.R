# Times glmnet on one workload: Rscript glmnet.R FOLDER, from this directory. Prints JSON.
suppressMessages(library(glmnet))
source("job.R")

# The loss of each of the first `count` penalties. glmnet standardises inside each fit.
losses <- function(train, test, count = nrow(params), ...) {
  lambda <- (if (classes) 1 / (params$c * length(train)) else params$alpha)[1:count]
  family <- if (classes) "binomial" else "gaussian"
  fit <- glmnet(x[train, ], y[train], family = family, lambda = lambda, ...)
  link <- predict(fit, x[test, ])
  unname(colMeans(if (classes) log1p(exp(link)) - y[test] * link else (link - y[test])^2))
}

# Minus the gain in log partial likelihood per event. No two times are equal.
cox_losses <- function(train, test, count = nrow(params), ...) {
  outcome <- cbind(time = y[train], status = events[train])
  fit <- glmnet(x[train, ], outcome, family = "cox", lambda = params$alpha[1:count], ...)
  test <- test[order(y[test], decreasing = TRUE)]
  link <- predict(fit, x[test, ])
  gains <- link - log(apply(exp(link), 2, cumsum) / seq_along(test))
  unname(-colMeans(gains[events[test] == 1, , drop = FALSE]))
}
if (!is.null(events)) losses <- cox_losses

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

invisible(losses(1:40, 41:50)) # Load the compiled code before any worker is forked.
cores <- parallel::detectCores()
times <- timed(function() nested(cores))
# Forking the workers can cost more than it saves, but only in a short job.
if (min(times) < 1) {
  alone <- timed(function() nested(1))
  if (min(alone) < min(times)) times <- alone
}
peak <- peak_megabytes()
# The time is that of the default threshold, which on very wide tables stops short of the optimum.
outcome <- nested(cores, thresh = 1e-12)
if (any(outcome$chosen != our_choices)) {
  outcome$scores_of_our_choices <- outer_scores(our_choices + 1, cores, thresh = 1e-12)
}
report(c(outcome, list(times = times)), peak)
