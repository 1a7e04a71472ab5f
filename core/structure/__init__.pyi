from .arcs.assessment import assess_arcs as assess_arcs
from .arcs.bootstrap import resample_graphs as resample_graphs
from .arcs.bootstrap import summarise_bootstrap as summarise_bootstrap
from .search.strategy import find_graph as find_graph
from .search.strategy import score_report as score_report
