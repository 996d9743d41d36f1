trial <-
structure(list(arm = structure(c(1L, 2L, NA), levels = c("placebo", 
"drug", "unused"), class = "factor"), grade = structure(c(1L, 
2L, 1L), levels = c("low", "high"), class = c("ordered", "factor"
)), site = c("Ölfus", "NA", NA), count = c(3L, NA, 5L), cured = c(TRUE, 
NA, FALSE), dose = c(0.10000000000000001, NA, -Inf), down = 3:1, 
    day = structure(c(18303, NA, -135140), class = "Date"), time = structure(c(1581424200, 
    NA, 0), class = c("POSIXct", "POSIXt"), tzone = "UTC"), wait = structure(c(1, 
    NA, 2.5), class = "difftime", units = "weeks"), big = structure(c(4.9406564584124654e-324, 
    -0, 2.4703282292062327e-314), class = "integer64"), open = structure(c(1L, 
    2L, 1L), levels = c("a", NA), class = "factor"), age = structure(c(30, 
    41, 99), labels = c(Refused = 99), na_values = 99, class = c("haven_labelled_spss", 
    "haven_labelled", "vctrs_vctr", "double")), top = structure(c(30, 
    41, 99), labels = c(`99 or older` = 99), class = c("haven_labelled", 
    "vctrs_vctr", "double")), smokes = structure(c(1, 0, 1), labels = c(yes = 1, 
    no = 0), class = c("haven_labelled", "vctrs_vctr", "double"
    )), id = c("7", "8", "9"), z = structure(c(-1, 0, 1), dim = c(3L, 
    1L), "`scaled:center`" = 2, "`scaled:scale`" = 1), X = structure(1:6, dim = 3:2)), row.names = c(NA, 
-3L), class = "data.frame")
