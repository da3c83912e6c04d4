"""Reference implementations of annealing and the genetic search, on integer-labelled graphs."""

import math

import networkx as nx
import numpy as np

from reference.splitmix import draw_bits, draw_integer


def find_components(graph, score, active):
    """Return (score, genes) pairs by descending score."""
    components = [
        (score(genes), genes) for genes in nx.connected_components(graph.subgraph(active))
    ]
    return sorted(components, key=lambda pair: -pair[0])


def score_components(graph, score, active):
    return [value for value, _ in find_components(graph, score, active)]


def draw_genes(graph, fraction, rng):
    return set(np.flatnonzero(rng.random(len(graph)) < fraction).tolist())


def run_annealing_search(graph, score, active, seed, options):
    """Return the active genes of the final state."""
    cooling = options.last_temperature / options.first_temperature
    current = score_components(graph, score, active)
    for step in range(options.steps):
        temperature = options.first_temperature * cooling ** (step / options.steps)
        stream = draw_bits(seed, step)
        flipped = active ^ {draw_integer(stream, 0, len(graph))}
        proposed = score_components(graph, score, flipped)
        for index, (old, new) in enumerate(zip(current, proposed, strict=False)):
            if new - old > 0.001:
                active, current = flipped, proposed
                break
            if draw_bits(stream, index + 1) / 2**63 > math.exp((new - old) / temperature):
                break
    return active


def run_genetic_search(graph, score, fraction, initial, rng, options):
    """Return the best individual. `initial`, if given, replaces one random individual."""
    size, stalled_count = options.population, 0

    def sort_by_fitness(individuals):
        return sorted(
            individuals, key=lambda active: score_components(graph, score, active), reverse=True
        )

    population = [draw_genes(graph, fraction, rng) for _ in range(size)]
    population = sort_by_fitness(population if initial is None else [*population[:-1], initial])
    for generation in range(options.generations):
        children, best = breed_children(graph, population, rng, options), population[0]
        if generation and generation % 10 == 0:
            children = sort_by_fitness(children)[: size - size // 10]
            children += [draw_genes(graph, fraction, rng) for _ in range(size // 10)]
        population = sort_by_fitness([best, *children])[:size]
        stalled_count = stalled_count + 1 if population[0] is best else 0
        if stalled_count == 50:
            break
    return population[0]


def breed_children(graph, population, rng, options):
    size, pairs = len(population), math.ceil(len(population) / 2)
    weights = np.arange(size, 0, -1)
    first_parents, second_parents = rng.choice(size, (2, pairs), p=weights / weights.sum())
    swap_bits = rng.integers(
        2**64, size=(pairs, math.ceil(len(graph) / 64)), dtype=np.uint64
    ).tolist()
    has_crossover = rng.random(pairs) < options.crossover_rate
    first_children, second_children = [], []
    for pair in range(pairs):
        first, second = population[first_parents[pair]], population[second_parents[pair]]
        swapped = {
            g
            for g in first | second
            if has_crossover[pair] and swap_bits[pair][g // 64] >> g % 64 & 1
        }
        first_children.append(first - swapped | second & swapped)
        second_children.append(second - swapped | first & swapped)
    children = (first_children + second_children)[:size]
    if options.mutation_rate:
        return [child ^ draw_genes(graph, options.mutation_rate, rng) for child in children]
    return children
