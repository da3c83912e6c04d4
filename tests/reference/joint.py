"""A reference implementation of joint pathway selection, as docs/relatives.md specifies it."""

import numpy as np

from cogloom.nodes.enrichment.set_scores import weigh_set_members
from cogloom.nodes.statistics.moderated import moderate_variances


def compute_statistics(x, y, neighbours, options):
    """`x` has shape (sample_count, gene_count). `neighbours` is an adjacency list."""
    log_fc = x[y].mean(axis=0) - x[~y].mean(axis=0)
    residuals = np.vstack((x[y] - x[y].mean(axis=0), x[~y] - x[~y].mean(axis=0)))
    sds = residuals.std(axis=0, ddof=2)
    t = log_fc / np.sqrt(moderate_variances(sds**2, len(y) - 2)[0] * (1 / sum(y) + 1 / sum(~y)))
    weights = np.abs(log_fc) / (sds + np.quantile(sds, options.damping))
    centred = weights - weights.mean()
    smoothing = np.array([centred[genes].sum() / np.sqrt(len(genes) + 10) for genes in neighbours])
    correlations = np.corrcoef((residuals * np.sign(log_fc)).T)
    return t, np.maximum(weights + options.smoothing * smoothing, 0), correlations


def select_pathways(x, y, pathways, neighbours, options):
    """Return each selected pathway's index and genes. All genes must form the background."""
    t, weights, correlations = compute_statistics(x, y, neighbours, options)
    scores = weigh_set_members(list(map(np.array, pathways)), len(t)).compute_scores(t)
    order = sorted(range(len(pathways)), key=lambda index: -scores[index])
    top, best_gene = order[: options.top], max(set().union(*pathways), key=weights.__getitem__)
    if len(top) > 1 and not any(best_gene in pathways[index] for index in top):
        top[-1] = next(index for index in order if best_gene in pathways[index])

    genes = {max(pathways[index], key=weights.__getitem__) for index in top}
    while len(genes) < len(top) * options.genes_per_pathway:
        penalised = {
            g: weights[g] * (1 - options.redundancy * max(0, *correlations[g, list(genes)]) ** 2)
            for index in top
            for g in pathways[index]
            if g not in genes and weights[g] > 0
        }
        if max(penalised.values(), default=-1) < options.floor * max(weights[list(genes)]):
            break
        genes.add(max(penalised, key=penalised.get))
    return [(index, genes.intersection(pathways[index])) for index in top]
