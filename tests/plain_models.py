"""The kernels' formulas in plain NumPy, on a dense users × items matrix with NaN for no rating."""

import numpy as np


def _half_step(ratings, fixed, penalty):
    solved = np.full((len(ratings), fixed.shape[1]), np.nan)
    for row, values in enumerate(ratings):
        if (rated := ~np.isnan(values)).any():
            vectors = fixed[rated]
            system = vectors.T @ vectors + penalty * rated.sum() * np.eye(fixed.shape[1])
            solved[row] = np.linalg.solve(system, vectors.T @ values[rated])
    return solved


def als_wr(ratings, uniform, penalty, iterations):
    items = np.column_stack([np.nanmean(ratings, axis=0), 0.1 * uniform])
    for _ in range(iterations):
        users = _half_step(ratings, items, penalty)
        items = _half_step(ratings.T, users, penalty)
    return users @ items.T


def biased_als(ratings, start, penalty, iterations):
    mean, deviation = np.nanmean(ratings), np.nanstd(ratings)
    ratings = (ratings - mean) / deviation
    items = np.column_stack([start, np.zeros(len(start))])

    def with_ones(factors):
        return np.column_stack([factors[:, :-1], np.ones(len(factors))])

    for _ in range(iterations):
        users = _half_step(ratings - items[:, -1], with_ones(items), penalty)
        items = _half_step(ratings.T - users[:, -1], with_ones(users), penalty)
    return mean + deviation * (users[:, :-1] @ items[:, :-1].T + users[:, -1:] + items[:, -1])


def user_knn(ratings, neighbors, aggregation, min_overlap, low, high, like):
    rated = ~np.isnan(ratings)
    means = np.nanmean(ratings, axis=1)
    centred = np.nan_to_num(ratings - means[:, None])
    squares = centred**2 @ rated.T
    with np.errstate(invalid="ignore", divide="ignore"):
        similarity = np.round(centred @ centred.T / np.sqrt(squares * squares.T), 9)
    similarity[rated.astype(int) @ rated.T < min_overlap] = np.nan
    np.fill_diagonal(similarity, np.nan)

    scores = np.full(ratings.shape, np.nan)
    for user, row in enumerate(similarity):
        nearest = np.argsort(-row, kind="stable")[: min(neighbors, np.isfinite(row).sum())]
        if aggregation == "count":
            scores[user] = np.where(rated[nearest].any(axis=0), (ratings[nearest] >= like).sum(axis=0), np.nan)
        else:
            weights = (row[nearest] + 1) / 2
            with np.errstate(invalid="ignore"):
                scores[user] = (means[user] + weights @ centred[nearest] / (weights @ rated[nearest])).clip(low, high)
    return scores


def ease_matrix(weights, penalty):
    x = np.nan_to_num(weights)
    inverse = np.linalg.inv(x.T @ x + penalty * np.eye(x.shape[1]))
    return np.eye(x.shape[1]) - inverse / inverse.diagonal()


def ease(weights, penalty):
    known_users, known_items = ~np.isnan(weights).all(axis=1), ~np.isnan(weights).all(axis=0)
    return np.where(np.outer(known_users, known_items), np.nan_to_num(weights) @ ease_matrix(weights, penalty), np.nan)


def sparse_ease(weights, penalty, parents, shrinkage, entries):
    x, raters = np.nan_to_num(weights), (~np.isnan(weights)).sum(axis=0)
    gram = x.T @ x
    system, factor = gram + penalty * np.eye(len(gram)), np.zeros_like(gram)
    likeness = np.abs(gram) / np.sqrt(gram.diagonal() + shrinkage * np.nanmean(weights**2))
    order = np.argsort(-gram.diagonal(), kind="stable")
    for place, item in enumerate(order):
        earlier = order[:place][gram[item, order[:place]] != 0]
        chosen = earlier[np.argsort(-likeness[item, earlier])[:parents]]
        slopes = np.linalg.solve(system[np.ix_(chosen, chosen)], system[chosen, item])
        factor[chosen, item], factor[item, item] = -slopes, 1
        factor[:, item] /= np.sqrt(system[item, item] - slopes @ system[chosen, item])
    inverse = factor @ factor.T
    matrix = np.eye(len(gram)) - inverse / inverse.diagonal()
    for row, count in zip(matrix, np.minimum(entries[0] + raters, entries[1]), strict=True):
        row[np.argsort(-np.abs(row))[count:]] = 0
    return np.where(np.outer((np.abs(x) @ np.abs(matrix)).any(axis=1), raters > 0), x @ matrix, np.nan)


def item_knn_matrix(weights, neighbors, shrinkage):
    x = np.nan_to_num(weights)
    norms = np.linalg.norm(x, axis=0)
    similarities = (x.T @ x / np.maximum(np.outer(norms, norms) + shrinkage, 1e-300)).clip(0)
    np.fill_diagonal(similarities, 0)
    for column in similarities.T:
        column[np.argsort(-column.round(12), kind="stable")[neighbors:]] = 0
    return similarities


def item_knn(weights, neighbors, shrinkage):
    x, similarities = np.nan_to_num(weights), item_knn_matrix(weights, neighbors, shrinkage)
    reached = (np.abs(x) @ similarities).any(axis=1)
    return np.where(np.outer(reached, ~np.isnan(weights).all(axis=0)), x @ similarities, np.nan)


def implicit_als(weights, users, items, penalty, alpha, iterations):
    """Three conjugate-gradient steps for each row, from the factors given."""
    confidences = np.where(np.isnan(weights), 1, np.abs(alpha * weights))
    confidences[(weights < 0) & (confidences < 1)] = 1
    likes = weights > 0

    def improve(factors, fixed, confidences, likes):
        for x, confidence, liked in zip(factors, confidences, likes, strict=True):
            system = fixed.T * confidence @ fixed + penalty * np.eye(len(x))
            direction = residual = (confidence * liked) @ fixed - system @ x
            for _ in range(3):
                if (norm := residual @ residual) < 1e-20:
                    break
                length = norm / (direction @ system @ direction)
                x += length * direction
                residual = residual - length * system @ direction
                direction = residual + residual @ residual / norm * direction

    users, items = users.astype(np.float64), items.astype(np.float64)
    for _ in range(iterations):
        improve(users, items, confidences, likes)
        improve(items, users, confidences.T, likes.T)
    return users, items
