# Times R's pls on one workload: Rscript pls.R FOLDER, from this directory. Prints JSON.
suppressMessages(library(pls))
source("loops.R")

# The squared error of each of the first `count` sizes, all from one fit. The fitting function is
# called directly and keeps only the coefficients, which spares the cost of a formula and a frame.
losses <- function(train, test, count = nrow(params), method) {
  fit <- x[train, ]
  means <- colMeans(fit)
  fit <- fit - rep(means, each = length(train))
  spreads <- sqrt(colSums(fit^2))
  sizes <- params$components[1:count]
  target <- y[train] - mean(y[train])
  fit <- fit / rep(spreads, each = length(train))
  model <- method(fit, target, max(sizes), center = FALSE, stripped = TRUE)
  coefficients <- matrix(model$coefficients[, 1, sizes], ncol = count) / spreads
  intercepts <- mean(y[train]) - drop(means %*% coefficients)
  colMeans((x[test, ] %*% coefficients + rep(intercepts, each = length(test)) - y[test])^2)
}

# The wide kernel method forms a matrix of rows by rows.
methods <- c(kernelpls.fit, simpls.fit, oscorespls.fit, if (ncol(x) > nrow(x)) widekernelpls.fit)
split <- folds[[1]]$outer
one_fit <- function(method) {
  min(timed(function() losses(split$train + 1, split$test + 1, method = method), seconds = 0.5))
}
fastest <- methods[[which.min(sapply(methods, one_fit))]]

times <- nested_times(method = fastest)
report(c(nested(cores, method = fastest), list(times = times)), peak_megabytes())
