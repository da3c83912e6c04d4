"""Reference implementations of term clustering."""

from itertools import combinations

from scipy.cluster.hierarchy import cut_tree, linkage
from scipy.spatial.distance import squareform
from sklearn.metrics import silhouette_score


def find_hierarchical_clusters(distance):
    tree = linkage(squareform(distance), "average")
    cuts = [cut_tree(tree, k).ravel() for k in range(2, len(distance) // 2 + 1)]
    return max(
        cuts, key=lambda cut: round(silhouette_score(distance, cut, metric="precomputed"), 12)
    )


def find_fuzzy_clusters(kappa, threshold):
    terms, clusters = range(len(kappa)), []
    for term in terms:
        neighbours = {other for other in terms if kappa[term, other] >= threshold}
        links = sum(kappa[a, b] >= threshold for a in neighbours for b in neighbours if a != b)
        if len(neighbours) > 3 and links >= len(neighbours) ** 2 / 2 and neighbours not in clusters:
            clusters.append(neighbours)
    while overlapping := [
        (i, j)
        for (i, a), (j, b) in combinations(enumerate(clusters), 2)
        if len(a & b) > len(a | b) / 2
    ]:
        first, second = overlapping[0]
        clusters[first] |= clusters.pop(second)
    return clusters + [{term} for term in terms if not any(term in cluster for cluster in clusters)]
