# Times one forest of ranger: Rscript ranger.R FOLDER, from this directory. Prints JSON.
library(ranger)
source("job.R")

colnames(x) <- seq_len(ncol(x))
train <- folds[[1]]$outer$train + 1
test <- folds[[1]]$outer$test + 1
features <- x[train, ]
target <- if (classes) factor(y[train]) else y[train]
drawn <- if (params$max_features == "sqrt") sqrt(ncol(x)) else params$max_features * ncol(x)

times <- timed(function() {
  forest <<- ranger(
    x = features, y = target, num.trees = params$trees, mtry = floor(drawn), min.node.size = 1,
    oob.error = FALSE, num.threads = parallel::detectCores(), seed = 1, verbose = FALSE
  )
})

predicted <- predict(forest, x[test, ], verbose = FALSE)$predictions
score <- if (classes) mean(as.character(predicted) == y[test]) else mean((predicted - y[test])^2)
report(list(times = times, scores = I(score)), peak_megabytes())
