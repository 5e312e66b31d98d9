from .study import Study as Study
from .study import run_study as run_study
from .table import add_case as add_case
