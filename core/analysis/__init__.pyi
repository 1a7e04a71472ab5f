from .anomalies import UNUSUAL as UNUSUAL
from .anomalies import find_anomalies as find_anomalies
from .description import describe as describe
from .quality.comparison import compare as compare
from .quality.report import quality_report as quality_report
from .quality.results import Comparison as Comparison
from .quality.results import Report as Report
