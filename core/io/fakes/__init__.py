"""Made-up identifiers: recipes that are checked against the real columns once, and values drawn from them."""
