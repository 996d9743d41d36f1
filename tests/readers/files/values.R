N <-
3L
none <-
logical(0)
k <-
c(a = 4, b = 5, c = 6)
g <-
structure(c(1L, 2L, 1L), levels = c("b", "a"), class = "factor")
z <-
structure(c(-1, 0, 1), dim = c(3L, 1L), "`scaled:center`" = 2, "`scaled:scale`" = 1)
X <-
structure(c(1, 1, 1, 0, 1, 0), dim = 3:2, dimnames = list(c("1", 
"2", "3"), c("(Intercept)", "ga")), assign = 0:1, contrasts = list(
    g = "contr.treatment"))
cube <-
structure(1:12, dim = c(2L, 3L, 2L))
gaps <-
structure(c(1L, NA, 3L, 4L), dim = c(2L, 2L))
words <-
c("say \"no\"", "back\\slash")
