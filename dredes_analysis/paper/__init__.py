"""The analysis of de Nobel, Wang and Bäck (GECCO 2021, doi:10.1145/3449639.3459399), as data."""

lazy from .analysis import FEATURE_SETS as FEATURE_SETS
lazy from .analysis import analyse_paper as analyse_paper
lazy from .results import TASKS as TASKS
lazy from .results import PaperAnalysis as PaperAnalysis
lazy from .results import PaperResults as PaperResults
