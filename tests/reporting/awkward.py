"""Names that would break markup, paths, LaTeX or a spreadsheet if they were not kept as text."""

HOSTILE = "(μ,λ)-ES <b>50%</b> o'k/../$_"
FORMULA = "=1+1"
STUDY = "../<script>alert(1)</script>"
FOLDER = "bbob-3-d-3-functions"
