import numpy as np
import pytest

from bayeskit.errors import DataError
from bayeskit.readers.r_text import read_r_text


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("x <- 5L", 5),
        ('"x" <-\n-1.5e+2 # x <- 1', -150.0),
        ("`x` = c(5);", [5]),
        ("x<-c(1:3, -1:-2,\n.5)", [1.0, 2.0, 3.0, -1.0, -2.0, 0.5]),
        ("x <- integer(0)", []),
        ("x <- double(2)", [0.0, 0.0]),
        ("x <- c(NA, NaN, -Inf, TRUE, F)", [np.nan, np.nan, -np.inf, 1.0, 0.0]),
        ('x <- c("a # b", "NA")', ["a # b", "NA"]),
        ("x <- structure(1:6, .Dim = c(2L, 3L))", np.array([[1, 3, 5], [2, 4, 6]])),
        ("x <- structure(1:6, dim = 3:2)", np.array([[1, 4], [2, 5], [3, 6]])),
        ("x <- structure(1:4, dim = c(2, 1, 2))", np.array([[[1, 3]], [[2, 4]]])),
        ("x <- structure(integer(0), .Dim = c(0, 3))", np.empty((0, 3), int)),
        ('x <- structure(1:2, dim = 1:2, dimnames = list(NULL, c("a", "b")))', np.array([[1, 2]])),
        ("x <- as.integer(c(1, 2.0))", [1, 2]),
        ("x <- character(0)", []),
        ("x <- 0x1.8p+1", 3.0),
        ('x <- "\\u00d6lfus"', "Ölfus"),
        ("x <- 1:2\nx <- c(1, 2)", [1, 2]),
        ("list(x = structure(1:4, .Dim = c(2L, 2L)))", np.array([[1, 3], [2, 4]])),
        ("list(x = c(1, 2))", [1, 2]),
        ("data <- list(x = structure(.Data = 1:2, .Dim = c(2, 1)))", np.array([[1], [2]])),
    ],
)
def test_values(text, expected):
    assert repr(read_r_text(text, None)) == repr({"x": expected})


def test_bugs_arrays_are_filled_as_stated():
    text = "list(N = 2, Y = structure(.Data = c(1, 2, 3, 4, 5, 6), .Dim = c(2, 3)))"
    assert read_r_text(text, "row")["Y"].tolist() == [[1, 2, 3], [4, 5, 6]]
    assert read_r_text(text, "column")["Y"].tolist() == [[1, 3, 5], [2, 4, 6]]


def test_several_values():
    assert read_r_text("N <- 2\nn.obs <-\nc(1, 2)\n", None) == {"N": 2, "n.obs": [1, 2]}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("list(Y = structure(.Data = 1:6, .Dim = c(2, 3)))", "BUGS fills by row and R by column"),
        ("N <- 1\nx <- rnorm(3)", r"line 2: rnorm\(\) is R code"),
        ("x <- 1 + 2", "expected name <- value, but found '\\+'"),
        ("x <- c(1, 2", "found the end"),
        ("x <- c(1 2)", "expected ',' or"),
        ("x <- N", "expected a value, but found 'N'"),
        ("x <- 1.5:3", "not a range"),
        ("x <- 1\nx <- 2", "'x' is given more than once"),
        ("x <- structure(1:5, .Dim = c(2, 3))", "5 values do not fill"),
        ('x <- structure(1:3, .Label = c("a", "b"), class = "factor")', "not among its levels"),
        ('x <- structure(1, class = "compass")', "x: it has the R class 'compass'"),
        ("x <- as.integer(2.5)", "would cut off fractions"),
        ("x <- 1:2000000000", "the most that are read"),
        ("x <- double(1e12)", "the most that are read"),
        ('x <- c(1, system("ls"))', r"system\(\) is R code"),
        ("# nothing", "is empty"),
    ],
)
def test_refusals(text, message):
    with pytest.raises(DataError, match=message):
        read_r_text(text, None)
