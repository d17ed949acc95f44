"""One kind of chart, and the ways to draw it. The page lays it out in HTML, so that its labels can wrap."""
