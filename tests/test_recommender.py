"""A recommender in use, on a synthetic shop: histories, filters, reasons, its file and its commands."""

import io
import json
import multiprocessing
import zipfile
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import ratinglab
from helpers import file_size_limit
from ratinglab import RatinglabError, Recommender
from ratinglab.data.readers.columns import COLUMNS, Column
from ratinglab.data.readers.format import Format
from served_cases import DAY, LEARNED, START, by_user, changed, log_of, scored

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

SHOP = log_of("shop")
VISIT = [
    {"item": 101, "event": "view", "time": START},
    {"item": 106, "event": "purchase", "amount": 3, "time": START + DAY},
    {"item": 111, "event": "cart", "time": START + 9 * DAY},
]


@cache
def recipe_of(model="ease", rule="learned", data="shop"):
    return scored(data, rule, model, "live", "target", LEARNED if rule == "learned" else {}).recipe


@cache
def fitted(model="ease", rule="learned", data="shop"):
    return recipe_of(model, rule, data).fit(log_of(data))


def items(listed):
    return [one.item for one in listed]


@pytest.mark.parametrize(
    "spelled",
    [
        lambda event: event | {"item": f" {event['item']}"},
        lambda event: event | {"item": float(event["item"]), "event": event["event"].upper()},
        lambda event: event | {"item": np.int64(event["item"]), "amount": str(event.get("amount", "")), "page": "a"},
        lambda event: event | {"item": f"{event['item']}.0", "time": event["time"] * 1000},
        lambda event: {key.replace("time", "Created at"): value for key, value in event.items()},
        lambda event: event | {"time": np.datetime64(event["time"], "s")},
        lambda event: event | {"time": pd.Timestamp(event["time"], unit="s", tz="Asia/Tokyo").isoformat()},
        lambda event: event | {"time": datetime.fromtimestamp(event["time"], UTC).replace(tzinfo=None)},
    ],
)
def test_any_spelling_of_an_event_gives_one_list(spelled):
    listed, events = fitted().recommend(VISIT), list(map(spelled, VISIT))
    assert fitted().recommend(events[::-1]) == fitted().recommend(pd.DataFrame(events)) == listed
    assert {type(item) for item in items(listed)} == {int} and 106 not in items(listed)


@pytest.mark.parametrize(
    ("spell", "options"),
    [
        (lambda day: int(f"{day:%Y%m%d}"), {}),
        (lambda day: f"{day:%Y%m%d}", {}),
        (lambda day: f"{day:%m/%d/%Y}", {}),
        (lambda day: f"{day:%d.%m.%y %H:%M}", {}),
        (lambda day: f"{day:%b %d, %Y}", {}),
        (lambda day: (day - datetime(1899, 12, 30)).days, {}),
        (lambda day: int(f"{day:%y%m%d}"), {"date_format": "%y%m%d"}),
    ],
)
def test_times_are_served_as_training_spelled_them(tmp_path, spell, options):
    days = pd.to_datetime(SHOP["time"], unit="s").dt.floor("D")
    log = SHOP.drop(columns="time").assign(visit_date=days.map(spell))
    recipe_of().fit(log, columns={"time": "visit_date"}, **options).save(tmp_path / "model")
    served, plain = Recommender.load(tmp_path / "model"), recipe_of().fit(SHOP.assign(time=days))
    *moments, now = (datetime(2020, 10, day) for day in (1, 2, 9, 5))  # each could also be month first
    right = [event | {"time": moment} for event, moment in zip(VISIT, moments, strict=True)]
    spelled = [{"visit_date": spell(event["time"])} | event for event in right]
    for event in spelled:
        del event["time"]
    listed = plain.recommend(right, now=now)
    assert served.recommend(spelled, now=spell(now)) == served.recommend(right, now=now) == listed
    assert listed != plain.recommend(right)
    for events in (spelled, right):
        lists = served.recommend_all(pd.DataFrame(events).assign(user=1), now=spell(now))
        assert lists["item"].tolist() == items(listed)


def test_a_date_in_digits_is_no_count_of_seconds_unless_training_counted_so():
    def listed(recommender, time):
        return recommender.recommend([{"item": 101, "time": time}, {"item": 106, "time": START}])

    assert listed(fitted(), 20200920) == listed(fitted(), "20200920") == listed(fitted(), "2020-09-20")
    counting = recipe_of().fit(SHOP.assign(time=SHOP["time"] - START + 18_000_000))
    assert listed(counting, 20200920) == listed(counting, datetime.fromtimestamp(20200920, UTC))


def test_a_new_column_is_one_declaration(monkeypatch, tmp_path):
    monkeypatch.setitem(COLUMNS, "dwell", Column("dwell", names=("dwell dwelltime",), parse=Format.number))
    shown = []

    def by_dwell(events):
        shown.append(events["dwell"].tolist())
        return events.assign(weight=events["dwell"].fillna(1))

    by_dwell.reads = "events"
    (tmp_path / "log.csv").write_text("user;item;Dwell time;other\n1;2;2,5;7\n1;1;;8\n")
    for options, right in (({}, [np.nan, 2.5]), ({"columns": "dwell=other"}, [8, 7])):
        events = ratinglab.read_events(tmp_path / "log.csv", signal="counts", **options)
        np.testing.assert_array_equal(events["dwell"], right)
    with pytest.raises(RatinglabError, match="position 0: the dwell 'long' is not a finite number"):
        ratinglab.read_events(SHOP.assign(dwell="long"))

    log = SHOP.assign(dwell_time=SHOP["item"] % 7 + 1)
    monkeypatch.setattr("served_cases.log_of", lambda data: log)
    recommender = scored("shop", by_dwell, "ease", "live", "target").recipe.fit(log)
    recommender.recommend([{"item": 106, "dwell": 4}, {"item": 101, "DwellTime": "2.5", "event": "view"}])
    assert shown[-1] == [2.5, 4]


@pytest.mark.parametrize("model", ["ease", "item-knn", "implicit-als"])
@pytest.mark.parametrize(("rule", "data"), [("threshold", "stars"), ("none", "shop")])
def test_a_list_is_the_same_from_a_file_and_when_it_is_asked_for_again(monkeypatch, tmp_path, model, rule, data):
    """The second time, each event's weight is remembered. Only a recommender that was just trained is compiled."""
    monkeypatch.setattr("ratinglab.models.solvers.linear._DENSE_SCORER_ITEMS", 0)
    monkeypatch.setattr("ratinglab.recommender.lists._SCORES_AT_ONCE", 1)
    log, trained = log_of(data), recipe_of(model, rule, data).fit(log_of(data))
    trained.save(tmp_path / "model.npz")
    pd.testing.assert_frame_equal(
        trained.recommend_all(log), Recommender.load(tmp_path / "model.npz").recommend_all(log)
    )
    for _, rows in list(log.drop_duplicates(["user", "item"]).groupby("user"))[:8]:
        for without in (None, [101, 102]):
            fresh = Recommender.load(tmp_path / "model.npz").recommend(rows, without=without)
            assert len(fresh) == 10
            assert trained.recommend(rows, without=without) == trained.recommend(rows, without=without) == fresh


@pytest.mark.parametrize("start", [0, START])
def test_an_event_at_now_is_left_out_however_small_its_time(start):
    events = [{"item": 101, "event": "view", "time": start + 5}, {"item": 106, "event": "view", "time": start + 9}]
    ask = fitted("ease", "none").recommend
    assert ask(events, now=start + 9) == ask(events[:1], now=start + 9) != ask(events, now=start + 10)


def test_a_column_that_training_ignored_is_not_taken_for_a_missing_kind():
    recommender = recipe_of().fit(SHOP.assign(browser="any"))
    assert recommender.recommend([{"item": 101, "browser": "any"}]) == recommender.recommend([101])


def test_a_plain_id_is_a_target_that_happens_now():
    assert fitted().recommend([101, "106"]) == fitted().recommend(
        [{"item": k, "event": "purchase"} for k in (101, 106)]
    )
    stars = fitted("ease", "threshold", "stars")
    assert stars.recommend([101]) == stars.recommend([{"item": 101, "rating": 5}]) != stars.recommend([])


def test_now_dates_an_event_and_leaves_out_the_later_ones():
    now, undated = VISIT[2]["time"], {"item": 111, "event": "cart"}
    assert fitted().recommend(VISIT, now=now) == fitted().recommend(VISIT[:2])
    assert fitted().recommend([*VISIT[:2], undated], now=now) == fitted().recommend(VISIT)
    assert fitted().recommend_all(SHOP, now=START).groupby("user")["item"].agg(tuple).nunique() == 1


def test_with_nothing_known_the_list_is_trending():
    plain, half_life = fitted(rule="none"), recipe_of(rule="none")._stored.trend_half_life or np.inf
    sums = np.exp2((SHOP["time"] - SHOP["time"].max()) / DAY / half_life).groupby(SHOP["item"]).sum().nlargest(10)
    assert [one.score for one in plain.recommend([])] == approx((sums / sums.max()).tolist())
    assert plain.recommend(["new"]) == plain.recommend([])
    assert plain.recommend([101, "new"]) == plain.recommend([101])
    assert all(one.because == {"trending": one.score} for one in plain.recommend([], explain=True))


@pytest.mark.parametrize(
    ("history", "message"),
    [
        ([{"item": 101, "event": "veiw"}], "'veiw'.*cart, purchase, reversal, View"),
        ([{"item": 101, "type": "view"}], "the field 'type', but no 'event'"),
        ([{"event": "view"}], "has no 'item'"),
        ([{"id": 101}], "the field 'id', but no 'item'"),
        ([float(2**60)], "a long number that was rounded"),
        ([{"item": 101, "amount": "many"}], "amount 'many' is not a finite number"),
        ([{"item": 101, "time": "soon"}], "is no time"),
        ([{"item": 101, "time": "01/02/2024"}], "day or month first"),
        ([{"item": 101, "event": "view", "seen": "2024-02-13"}], "'seen' holds '2024-02-13', which looks like a time"),
        ([{"item": 101, "event": "view", "when": START}], "looks like a time"),
        ([{"item": [101]}], "with plain values"),
        ([(101, "view")], "is no event"),
        ("101", "not str"),
        (SHOP, "90 users. Give it to `recommend_all`"),
    ],
)
def test_a_bad_history_names_its_fault(history, message):
    with pytest.raises(RatinglabError, match=message):
        fitted().recommend(history)


@pytest.mark.parametrize(
    "ask",
    [
        lambda one: one.recommend(VISIT, without=[{"item": 101}]),
        lambda one: one.recommend(VISIT, only=[[101]]),
        lambda one: one.recommend(VISIT, without=[float(2**60)]),
        lambda one: one.recommend(VISIT, only=np.array(101)),
        lambda one: one.recommend(VISIT, now=[1, 2]),
        lambda one: one.recommend(VISIT, top="3"),
        lambda one: one.recommend(None),
        lambda one: one.recommend([{"item": 101, "time": {}, "event": ["view"]}]),
        lambda one: one.recommend([{"item": 101, "time": [1, 2]}]),
        lambda one: one.recommend([{"item": 101, "amount": 10**400}]),
        lambda one: one.recommend([{"item": 101, "time": 10**400}]),
        lambda one: one.similar([[101], 102]),
        lambda one: one.recommend_all(VISIT[0]),
        lambda one: one.score(7),
    ],
)
def test_a_wrong_type_is_our_error(ask):
    with pytest.raises(RatinglabError):
        ask(fitted())


@pytest.mark.parametrize("most", [0, 2])
def test_the_recipe_and_its_file_keep_the_users_goal(tmp_path, most):
    free = changed(recipe_of(), exclude="none")
    goal = changed(free, max_repeats=most, only=list(map(str, range(100, 160))), without=["101", "gone"])
    goal.save(tmp_path / "recipe.json")
    ratinglab.Recipe.load(tmp_path / "recipe.json").fit(SHOP).save(tmp_path / "model.npz")
    served, every = Recommender.load(tmp_path / "model.npz"), free.fit(SHOP).recommend_all(SHOP, 1000)
    every = every[every["item"].between(100, 159) & (every["item"] != 101)]
    is_repeat = pd.Series(
        every.set_index(["user", "item"]).index.isin(SHOP.set_index(["user", "item"]).index), every.index
    )
    right = every[~is_repeat | (is_repeat.groupby(every["user"]).cumsum() <= most)].groupby("user").head(10)
    for lists in (served.recommend_all(SHOP), goal.recommend(SHOP)):
        assert lists["item"].astype(int).tolist() == right["item"].tolist()
    listed = served.recommend(SHOP[SHOP["user"] == "person-0"], explain=True)
    assert items(listed) == right["item"][:10].tolist()
    assert [sum(one.because.values()) for one in listed] == approx([one.score for one in listed], abs=1e-4)
    assert 101 not in items(served.recommend([], 1000) + served.similar(106, 1000)) and 101 in served.items


def test_filters_come_before_the_cut(tmp_path):
    whole = items(fitted().recommend(VISIT, 1000))
    assert items(fitted().recommend(VISIT, without={*map(str, whole[:15]), "new"})) == whole[15:25]
    assert items(fitted().recommend(VISIT, 5, only=np.array(whole[::2]), without=whole[0])) == whole[2:12:2]
    assert fitted().recommend(VISIT, only=[]) == []
    for text in (
        "\ufeff{}\r\n\r\n{}",
        'sku\n"{}"\n{}\n',
        "name;Item ID\na,b;{}\nc;{}\n",
        "Stock report, 9 April\n\nsku,title\n{}.0,Tray\n{}.0,Cloth\n",
    ):
        (tmp_path / "ids").write_text(text.format(*whole[:2]))
        assert items(fitted().recommend(VISIT, without=tmp_path / "ids")) == whole[2:12]
    (tmp_path / "ids").write_text("item\n", "utf-16")
    assert items(fitted().recommend(VISIT, without=tmp_path / "ids")) == whole[:10]
    (tmp_path / "ids").write_text("item\nA-101\n")
    with pytest.raises(RatinglabError, match=r"names no item that the data has.*'A-101'"):
        fitted().recommend(VISIT, without=tmp_path / "ids")
    with pytest.raises(RatinglabError, match="or the Path"):
        fitted().recommend(VISIT, without="sold-out.txt")


def test_items_that_the_model_cannot_score_fill_a_filtered_list():
    stars = log_of("stars")
    unliked = recipe_of("ease", "threshold", "stars").fit(
        stars.assign(rating=stars["rating"].mask(stars["item"] == 102, 1))
    )
    listed = unliked.recommend([101], only=[102, 103], explain=True)
    assert [(one.item, list(one.because)) for one in listed] == [(103, [101]), (102, ["trending"])]


@pytest.mark.parametrize("rule", ["none", "learned"])
@pytest.mark.parametrize("model", ["ease", "item-knn", "implicit-als", "bpr", "own-items"])
def test_the_reasons_add_up_to_the_score(model, rule):
    for one in fitted(model, rule).recommend([*VISIT, {"item": "new", "time": START}], 30, explain=True):
        assert sum(one.because.values()) == approx(one.score, abs=1e-4)
        assert list(one.because.values()) == sorted(one.because.values(), reverse=True)
        assert one.because.keys() <= {101, 106, 111, "trending", "conversion", *["model"] * (model == "bpr")}


def test_a_reason_is_what_that_item_gives_alone():
    plain = fitted(rule="none")
    [best] = plain.recommend(VISIT, 1, explain=True)
    alone = {event["item"]: plain.recommend([event], only=[best.item])[0].score for event in VISIT}
    assert best.because == approx(alone, abs=1e-6)


@pytest.mark.parametrize("model", ["item-knn", "ease"])
def test_similar_items_are_from_the_same_shelf(model):
    near = items(fitted(model, "presence").similar("101", top=3))
    assert [item % 5 for item in near] == [1, 1, 1] and 101 not in near
    with pytest.raises(RatinglabError, match="'new' was not among"):
        fitted(model, "presence").similar("new")


def ask(events):
    return fitted(rule="none").recommend(events), fitted().recommend(events, explain=True)


@pytest.mark.slow
def test_threads_and_forks_get_the_same_lists():
    histories = [rows.to_dict("records")[:6] for _, rows in SHOP.groupby("user")]
    fitted(rule="none"), fitted()
    with ThreadPoolExecutor(8) as threads:
        by_threads = list(threads.map(ask, histories))
    with multiprocessing.get_context("fork").Pool(2) as forks:
        assert forks.map(ask, histories) == by_threads == list(map(ask, histories))


def test_the_file_holds_no_user_and_survives_a_full_disk(tmp_path):
    fitted().save(path := tmp_path / "model")
    before = path.read_bytes()
    assert b"person-" not in before
    with np.load(path, allow_pickle=False) as arrays:
        assert not {SHOP["user"].nunique(), len(SHOP)} & {side for array in arrays.values() for side in array.shape}
    with file_size_limit(2000), pytest.raises(RatinglabError, match="Cannot write"):
        fitted("item-knn").save(path)
    assert path.read_bytes() == before and list(tmp_path.iterdir()) == [path]


def test_a_damaged_foreign_or_later_file_is_refused(tmp_path):
    fitted().save(path := tmp_path / "model.npz")
    whole, arrays = path.read_bytes(), dict(np.load(path))
    facts = json.loads(arrays["ratinglab-recommender"].tobytes())

    def archive(members):
        np.savez(content := io.BytesIO(), **members)
        return content.getvalue()

    def with_facts(**changes):
        return archive(
            arrays | {"ratinglab-recommender": np.frombuffer(json.dumps(facts | changes).encode(), np.uint8)}
        )

    def claiming(shape):
        content = io.BytesIO(archive({name: one for name, one in arrays.items() if name != "ties"}))
        with zipfile.ZipFile(content, "a") as members, members.open("ties.npy", "w") as member:
            np.lib.format.write_array_header_1_0(member, {"descr": "<i8", "fortran_order": False, "shape": shape})
        return content.getvalue()

    for content, message in (
        (b"", "it is empty"),
        (b'{"format": 2}', "perhaps a recipe"),
        (archive({"factors": np.ones(3)}), "an archive of something else"),
        (whole[:-100], "cut off or damaged"),
        (archive(arrays | {"ties": np.array([{}])}), "damaged"),
        (archive(arrays | {"ties": np.arange(3)}), "numbers of items"),
        (claiming((10**12,)), "ties claims to be larger than the file"),
        (with_facts(format=99), "from a later ratinglab"),
        (with_facts(blend={"weather": 1}), "that this ratinglab lacks"),
        (with_facts(rule={"name": "os:getcwd", "settings": {}}), "that this ratinglab lacks"),
    ):
        path.write_bytes(content)
        with pytest.raises(RatinglabError, match=message):
            Recommender.load(path)
    refused = 0
    for place in (*range(0, len(whole), 797), *range(len(whole) - 600, len(whole), 7)):
        path.write_bytes(whole[:place] + bytes([whole[place] ^ 0x55]) + whole[place + 1 :])
        try:
            assert Recommender.load(path).recommend(VISIT) == fitted().recommend(VISIT)
        except RatinglabError:
            refused += 1
    assert refused > 50


def recent(events):
    return events.assign(weight=1 / (1 + events.groupby("user")["age"].rank()))


recent.reads = "events"


class Together:
    def __init__(self, matrix=None):
        self.matrix = matrix

    def fit(self, weights):
        return Together((weights.T @ weights).toarray())

    def score(self, queries):
        return queries @ self.matrix

    def arrays(self):
        return {"matrix": self.matrix}

    def restore(self, arrays):
        return Together(arrays["matrix"])


def test_own_code_is_given_again_and_a_change_is_noticed(tmp_path, recwarn):
    study, path = scored("shop", recent, Together, "live", "target"), tmp_path / "model.npz"
    study.recipe.fit(study.past).save(path)
    with pytest.raises(RatinglabError, match=r"'recent' is your own code.*`transform`"):
        Recommender.load(path)
    loaded = Recommender.load(path, transform=recent, model=Together)
    assert not [one for one in recwarn if "changed" in str(one.message) or "other users" in str(one.message)]
    assert by_user(loaded.recommend_all(study.histories), study.lists) == study.lists
    user = next(iter(study.lists))
    assert items(loaded.recommend(study.histories[study.histories["user"] == user])) == study.lists[user]

    def edited(events):
        return events.assign(weight=1)

    edited.__name__ = "recent"
    with pytest.warns(UserWarning, match="'recent' has changed since this recommender was trained"):
        Recommender.load(path, transform=edited, model=Together)


def test_own_code_that_cannot_be_served_as_trained_says_so():
    def rare(ratings):
        return ratings.assign(weight=1 / ratings.groupby("item")["user"].transform("size"))

    def closed(weights):
        return lambda users: weights[users].toarray()

    with pytest.warns(UserWarning, match="by other users' too"):
        scored("shop", rare, "ease", "batch", "none").recipe.fit(SHOP)
    with pytest.raises(RatinglabError, match=r"score\(queries\)"):
        scored("shop", "none", closed, "batch", "none").recipe.fit(SHOP)


@pytest.mark.slow
def test_the_commands_agree_with_python(cli):
    def table(*arguments):
        done = cli(*arguments)
        assert done.code == 0, done.err
        return pd.read_csv(io.StringIO(done.out))

    SHOP.rename(columns={"item": "what"}).to_csv("log.csv", index=False)
    recipe_of().save("recipe.json")
    Path("gone.txt").write_text("101\n102\n")
    assert cli("train", "log.csv", "--columns", "item=what", "--recipe", "recipe.json", "-o", "model.npz").code == 0
    options = ("--without", "gone.txt", "--now", "2020-10-30", "--explain")
    wanted = fitted().recommend_all(SHOP, without=[101, 102], now="2020-10-30", explain=True)
    lists = table("recommend", "log.csv", "--trained", "model.npz", *options)
    pd.testing.assert_frame_equal(lists.drop(columns="because"), wanted.drop(columns="because"))
    assert next(iter(json.loads(lists["because"][0]))) == str(next(iter(wanted["because"][0])))
    refit = table("recommend", "log.csv", "--columns", "item=what", "--recipe", "recipe.json", *options)
    assert refit["item"].tolist() == recipe_of().recommend(SHOP, without=[101, 102], now="2020-10-30")["item"].tolist()
    assert table("similar", "model.npz", 101)["similar"].tolist() == items(fitted().similar(101))
    assert "--model cannot be given" in cli("recommend", "log.csv", "--trained", "model.npz", "--model", "bpr").err
    assert "is the input" in cli("similar", "model.npz", 101, "-o", "model.npz").err

    pd.DataFrame(VISIT).assign(user="new").to_csv("visit.csv", index=False)
    assert table("recommend", "visit.csv", "--trained", "model.npz")["item"].tolist() == items(
        fitted().recommend(VISIT)
    )
    pd.DataFrame(VISIT).assign(user="new", event="purchase").to_csv("bought.csv", index=False)
    assert "train on the whole log with `train`" in cli("recommend", "bought.csv", "--recipe", "recipe.json").err
    assert ratinglab.Recommender.load("model.npz").recommend([{"what": 101}]) == [
        one._replace(item=str(one.item)) for one in fitted().recommend([101])
    ]


@pytest.mark.parametrize("model", ["ease", "implicit-als"])
def test_an_unknown_item_changes_nothing(model):
    unknown = {"item": "new", "event": "purchase", "amount": 50, "time": START + 20 * DAY}
    recommender = fitted(model)
    assert recommender.recommend([*VISIT, unknown]) == recommender.recommend(VISIT)
    assert recommender.recommend([unknown]) == recommender.recommend([])


@pytest.mark.filterwarnings("ignore")
def test_a_recipe_of_format_1_reads_no_column_of_amounts(tmp_path):
    stored = {
        "format": 1,
        "transform": {"name": "none"},
        "model": {"name": "ease"},
        "reads": "weights",
        "scale": {"low": 1, "high": 5, "like": None, "counts": True},
        "dislikes": "",
        "mean_like": 2,
        "reading": {"values": {"view": 1, "purchase": 5}},
    }
    (tmp_path / "recipe.json").write_text(json.dumps(stored))
    log = pd.DataFrame({"user": 1, "item": [1, 2], "event": ["view", "purchase"], "amount": [7, 30]})
    assert ratinglab.Recipe.load(tmp_path / "recipe.json").weights(log)["weight"].tolist() == [0.5, 2.5]
