# A workload, as the Rust side wrote it to the folder that the command line names.
file <- function(name) file.path(commandArgs(trailingOnly = TRUE)[1], name)
doubles <- function(name) readBin(file(name), "double", file.size(file(name)) / 8)

job <- jsonlite::fromJSON(file("job.json"))
folds <- jsonlite::fromJSON(file("folds.json"), simplifyDataFrame = FALSE, simplifyMatrix = FALSE)
x <- matrix(doubles("x.bin"), nrow = job$rows, byrow = TRUE)
y <- doubles("y.bin")
events <- if (file.exists(file("events.bin"))) doubles("events.bin")
classes <- job$workload$classes > 0
params <- job$candidates$params
our_choices <- jsonlite::fromJSON(file("choices.json"))

# The times of seven tries, or of as many as begin within `seconds`.
timed <- function(run, seconds = 2) {
  times <- c()
  while (length(times) < 7 && sum(times) < seconds) {
    start <- Sys.time()
    run()
    times <- c(times, as.numeric(Sys.time() - start, units = "secs"))
  }
  I(times)
}

# Prints an outcome as JSON.
report <- function(outcome, peak) {
  cat(jsonlite::toJSON(c(outcome, peak_megabytes = peak), auto_unbox = TRUE, digits = NA))
}

# The peak so far. Only Linux tells it.
peak_megabytes <- function() {
  status <- if (file.exists("/proc/self/status")) readLines("/proc/self/status")
  as.numeric(gsub("\\D", "", grep("VmHWM", status, value = TRUE))) / 1024
}
