"""Hand to template, scores, error curves and threshold. Pure, like vision."""
