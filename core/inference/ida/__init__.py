"""The range of an answer under `do` over the open directions, by IDA (Maathuis, Kalisch and Bühlmann 2009).

However the other arcs point, adjusting for the parents of an intervened node gives its effect on its
descendants, and it has none elsewhere. So each plausible set of parents is adjusted for, under the network's
own joint distribution.
"""
