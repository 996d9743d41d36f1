# Writes the files in this folder, all of made-up values. Needs haven, bit64 and data.table.
trial <- data.frame(
  arm = factor(c("placebo", "drug", NA), levels = c("placebo", "drug", "unused")),
  grade = ordered(c("low", "high", "low"), levels = c("low", "high")),
  site = c("\u00d6lfus", "NA", NA),
  count = c(3L, NA, 5L),
  cured = c(TRUE, NA, FALSE),
  dose = c(0.1, NA, -Inf),
  down = 3:1,
  day = as.Date(c("2020-02-11", NA, "1600-01-01")),
  time = as.POSIXct(c("2020-02-11 12:30:00", NA, "1970-01-01 00:00:00"), tz = "UTC"),
  wait = as.difftime(c(1, NA, 2.5), units = "weeks"),
  big = bit64::as.integer64(c(1, NA, 5e9)),
  open = addNA(factor(c("a", NA, "a"))),
  age = haven::labelled_spss(c(30, 41, 99), c(Refused = 99), na_values = 99),
  top = haven::labelled(c(30, 41, 99), c("99 or older" = 99)),
  smokes = haven::labelled(c(1, 0, 1), c(yes = 1, no = 0)),
  id = as.character(7:9)
)
trial$z <- scale(c(1, 2, 3))
trial$X <- matrix(1:6, 3)
saveRDS(trial, "trial.rds")
save(trial, file = "trial.rda", compress = "xz")
dump("trial", "trial.R")

N <- 3L
none <- logical(0)
k <- c(a = 4, b = 5, c = 6)
g <- factor(c("b", "a", "b"), levels = c("b", "a"))
z <- scale(c(1, 2, 3))
X <- model.matrix(~g)
cube <- array(1:12, c(2, 3, 2))
gaps <- matrix(c(1L, NA, 3L, 4L), 2)
words <- c('say "no"', "back\\slash")
values <- c("N", "none", "k", "g", "z", "X", "cube", "gaps", "words")
dump(values, "values.R")
dput(mget(values), "values.txt")
saveRDS(mget(values), "values.rds", version = 2, compress = "bzip2")
helper <- function(x) x + 1
model <- list(bytes = as.raw(1:3), home = .BaseNamespaceEnv)
class(model) <- "model"
save(list = c(values, "helper"), file = "values.RData")
save(model, N, file = "fitted.RData")

sites <- data.frame(y = c(1.5, 2.5), row.names = c("north", "south"))
sites$angle <- structure(c(10, 350), class = "compass")
saveRDS(sites, "sites.rds")
rates <- data.table::data.table(k = c(1L, 2L, 6L), n = 10L)
dput(rates, "rates.txt")
scores <- data.frame(score = 1:2)
save(rates, scores, N, file = "workspace.RData")
saveRDS(1:2e9, "endless.rds")

survey <- trial[c("grade", "count", "day", "age", "top", "smokes")]
survey$site <- c("\u00d6lfus", "NA", "")
haven::write_sav(survey, "survey.sav")
survey$age <- haven::labelled(c(30, 41, haven::tagged_na("a")), c(Refused = haven::tagged_na("a")))
haven::write_dta(survey, "survey.dta")
