# Times glmnet on one workload: Rscript glmnet.R FOLDER, from this directory. Prints JSON.
suppressMessages(library(glmnet))
source("loops.R")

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

invisible(losses(1:40, 41:50)) # Load the compiled code before any worker is forked.
times <- nested_times()
peak <- peak_megabytes()
# The time is that of the default threshold, which on very wide tables stops short of the optimum.
outcome <- nested(cores, thresh = 1e-12)
if (any(outcome$chosen != our_choices)) {
  outcome$scores_of_our_choices <- outer_scores(our_choices + 1, cores, thresh = 1e-12)
}
report(c(outcome, list(times = times)), peak)
