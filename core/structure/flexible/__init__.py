"""The default score for tables with numbers: the marginal likelihood of quick, flexible models.

A number is a smooth function of its parents plus noise of any shape, whose spread may vary: a location-scale
noise model (Immer et al. 2023). A label is a multinomial logit of such functions. Both are additive, but for
the pairs of parents that interact. A true mechanism tends to have this form and its reverse not (Peters et
al. 2014), so the score can tell apart graphs with the same independences.
"""
