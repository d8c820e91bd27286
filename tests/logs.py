"""Synthetic logs of events, and a scorer of windows in plain pandas that shares no code with the product."""

from itertools import pairwise

import numpy as np
import pandas as pd

DAY = 86_400
START = 1_700_006_400  # a midnight


def shop(users=150, items=60, days=60, each=30, worth=None, half_life=None, seed=0):
    """A user's events fall on items at random, but each purchase follows the genres of their earlier events.

    An event pulls toward its item's genre by its kind's `worth`, halved every `half_life` days.
    """
    rng, genres = np.random.default_rng(seed), items // 6
    worth = worth or {"view": 1, "cart": 1, "purchase": 1}
    others, rows = [kind for kind in worth if kind != "purchase"], []
    for user in range(users):
        pull, last = np.zeros(genres), 0
        for day in np.sort(rng.uniform(0, days, each)):
            pull, last = pull * (2 ** ((last - day) / half_life) if half_life else 1), day
            if rng.random() < 0.3 and pull.max() > 0:
                chances = pull.clip(0) ** 2
                kind, genre = "purchase", rng.choice(genres, p=chances / chances.sum())
            else:
                kind, genre = others[rng.integers(len(others))], rng.integers(genres)
            pull[genre] += worth[kind]
            rows.append((user, genre * 6 + rng.integers(6), kind, START + int(day * DAY), rng.integers(1, 4)))
    return pd.DataFrame(rows, columns=["user", "item", "event", "time", "amount"])


def plain_ndcg(log, edges, scores_of, is_target, exclude):
    """Each case's nDCG@10, served in batch. `scores_of(past, start)` gives a users × items DataFrame."""
    values, discounts = [], 1 / np.log2(np.arange(10) + 2)
    for start, end in pairwise(edges):
        past = log[log["time"] < start]
        wanted = log[is_target & (log["time"] >= start) & (log["time"] < end)].groupby("user")["item"].agg(set)
        kept_out = {"seen": past, "target": past[is_target[past.index]], "none": past[:0]}[exclude]
        hidden, scores = kept_out.groupby("user")["item"].agg(set), scores_of(past, start)
        for user in wanted.index.intersection(scores.index):
            own = hidden.get(user, set())
            if relevant := wanted[user] - own:
                listed = scores.loc[user].drop(list(own)).nlargest(10).index
                values.append(listed.isin(relevant) @ discounts[: len(listed)] / discounts[: len(relevant)].sum())
    return values


def plain_live_ndcg(log, edges, scores_of, is_target, exclude):
    """Each case's mean nDCG@10 over all of its moments. `scores_of(past, history)` gives a Series by item."""
    values, discounts = [], 1 / np.log2(np.arange(10) + 2)
    for start, end in pairwise(edges):
        past, known = log[log["time"] < start], log.assign(is_target=is_target)[log["time"] < end]
        for _, own in known.groupby("user"):
            at_moments = []
            for moment in own.loc[own["time"] >= start, "time"].unique():
                history, later = own[own["time"] < moment], own[own["time"] >= moment]
                kept_out = {"seen": history, "target": history[history["is_target"]], "none": history[:0]}[exclude]
                relevant = set(later.loc[later["is_target"], "item"]) - set(kept_out["item"])
                if relevant and len(history):
                    listed = scores_of(past, history).drop(kept_out["item"], errors="ignore").nlargest(10).index
                    at_moments.append(listed.isin(relevant) @ discounts / discounts[: len(relevant)].sum())
            assert len(at_moments) <= 8
            values += [np.mean(at_moments)] if at_moments else []
    return values


def faded(past, start, half_life, how):
    fades = 2 ** ((past["time"] - start) / (half_life * DAY))
    return fades.groupby([past["user"], past["item"]]).agg(how).unstack(fill_value=0)


def plain_trending(half_life):
    def scores(past, start):
        latest = faded(past, start, half_life, "max")
        return 0 * latest + latest.sum()

    return scores


def plain_own_items(half_life):
    def scores(past, start):
        own, latest = (faded(past, start, half_life, how) for how in ("sum", "max"))
        return own.rank(axis=1, method="dense") + latest.sum().rank() / (own.shape[1] + 1)

    return scores


def plain_ease(regularization, half_life=np.inf):
    def scores(past, start):
        weights = faded(past, start, half_life, "max")
        x = weights.to_numpy() / weights.to_numpy()[weights.to_numpy() > 0].mean()
        inverse = np.linalg.inv(x.T @ x + regularization * np.eye(x.shape[1]))
        return 0 * weights + x @ (np.eye(x.shape[1]) - inverse / inverse.diagonal())

    return scores
