"""Reference implementation of the greedy search, on a networkx graph."""

import networkx as nx


def run_greedy_search(graph, score, order, options):
    """Return (score, genes) pairs by descending score."""
    results = [search_from_seed(graph, score, seed, order, options) for seed in order]
    best_by_gene = {}
    for genes in results:
        for gene in genes:
            if gene not in best_by_gene or score(genes) > score(best_by_gene[gene]) + 1e-9:
                best_by_gene[gene] = genes
    kept = []
    candidates = [genes for genes in dict.fromkeys(results) if genes in best_by_gene.values()]
    for genes in sorted(candidates, key=score, reverse=True):
        is_distinct = all(len(genes & k) <= options.overlap * min(len(genes), len(k)) for k in kept)
        if score(genes) > 0 and is_distinct and len(kept) < options.max_subnetworks:
            kept.append(genes)
    return [(score(genes), genes) for genes in kept]


def search_from_seed(graph, score, seed, order, options):
    allowed = nx.single_source_shortest_path_length(graph, seed, options.max_depth)
    genes, parents, best = [seed], {seed}, float("-inf")

    def extend_from(last, tries):
        nonlocal best
        improved = score(genes) > best
        if improved:
            best, tries = score(genes), options.search_depth
        for other in sorted(graph[last], key=order.index) if tries else []:
            if other in allowed and other not in genes:
                genes.append(other)
                if extend_from(other, tries - 1):
                    improved = True
                    parents.add(last)
                else:
                    genes.remove(other)
        return improved

    extend_from(seed, options.search_depth)
    for leaf in [gene for gene in genes if gene not in parents]:
        pruned = [gene for gene in genes if gene != leaf]
        if score(pruned) > score(genes):
            genes = pruned
    return frozenset(genes)
