"""Tables in which people repeat or stand out, from the file to the model file and the samples."""

import json
import re

import numpy as np
import pandas as pd
import pytest

import webbamt
from webbamt.sklearn import NetworkClassifier, NetworkImputer


def traits(random, count):
    return pd.DataFrame(
        {
            "birth_date": pd.Timestamp("1940-01-01")
            + pd.to_timedelta(random.integers(22_000, size=count), "D"),
            "salary": random.lognormal(10.7, 0.4, count).round(2),
            "sex": random.choice(["f", "m"], count),
            "diagnosis": random.choice(["none", "asthma", "diabetes"], count),
        }
    )


def published(frame, folder, **options):
    """The network, its sample, and the text of its model file and description."""
    network = webbamt.learn(frame, progress=False, **options)
    network.save(folder / "model.json")
    text = (folder / "model.json").read_text() + json.dumps(network.describe(), default=str)
    return network, network.sample(4000, seed=0), text


def numbers_in(text):
    return np.array([float(n) for n in re.findall(r"-?\d+\.?\d*(?:e[-+]?\d+)?", text)])


@pytest.mark.parametrize("key", [True, False], ids=["with a key", "without"])
def test_visits_publish_no_patient(key, tmp_path):
    random = np.random.default_rng(0)
    people, others = traits(random, 150), traits(random, 150)
    if key:
        people["patient_id"] = [f"P{n:04}" for n in range(150)]
        people["email"] = [f"patient{n}@example.org" for n in range(150)]
    visits = people.loc[people.index.repeat(random.integers(3, 25, 150))].reset_index(drop=True)
    visits["pressure"] = random.normal(130, 15, len(visits)).round()
    network, sample, text = published(visits, tmp_path)
    assert "count as those of 150 people" in " ".join(network.notes)
    assert "example.org" not in text
    assert not np.isin(people.salary, numbers_in(text)).any()
    assert sample.salary.isin(people.salary).mean() < 0.002
    own, chance = (len(sample.merge(each, on=["birth_date", "diagnosis"])) for each in (people, others))
    assert own < 2 * chance + 10


def test_rows_that_come_three_times_count_once(tmp_path):
    people = traits(np.random.default_rng(1), 400)
    people["premium"] = (people.salary * np.random.default_rng(2).lognormal(-3, 0.3, 400)).round(2)
    once, thrice = (published(pd.concat([people] * times), tmp_path) for times in (1, 3))
    assert [{arc["from"], arc["to"]} for arc in thrice[0].arcs] == [{"salary", "premium"}]
    assert thrice[1].salary.isin(people.salary).mean() < 0.002
    assert thrice[1].premium.quantile([0.05, 0.5, 0.95]).tolist() == pytest.approx(
        once[1].premium.quantile([0.05, 0.5, 0.95]).tolist(), rel=0.06
    )


def random_table(random):
    """Labels and numbers that share a factor, some with blanks, and the values of one more person."""
    count = int(random.choice([40, 150, 600]))
    factor, columns, planted = random.normal(size=count), {}, {}
    for j in range(random.integers(3, 7)):
        x, name = random.uniform(0, 2) * factor + random.normal(size=count), f"c{j}"
        match random.choice(["label", "normal", "skewed", "mostly zero"]) if j else "label":
            case "label":
                columns[name], planted[name] = (
                    np.array([f"l{n}" for n in np.digitize(x, [-1, 0, 1])], object),
                    f"secret{j}",
                )
            case kind:
                values = {"normal": 100 + 15 * x, "skewed": 50 * np.exp(x / 2)}.get(
                    kind, 40 * (x - 0.5).clip(0)
                )
                columns[name] = values.round(3)
                planted[name] = round(
                    random.choice(
                        [values.mean() * random.uniform(0.9, 1.1), values.max() * random.uniform(300, 900)]
                    ),
                    3,
                )
    frame = pd.DataFrame(columns)
    return frame.mask(random.random(frame.shape) < random.choice([0, 0, 0.05])), planted


SETTINGS = (
    {},
    {"outliers": "keep"},
    {"continuous": "mixture", "outliers": "keep"},
    {"continuous": "tree", "classifier": "tree"},
    {"score": "bic", "continuous": "gaussian", "smoothing": 0},
)


@pytest.mark.parametrize("seed", range(30))
def test_a_unique_person_is_in_neither_the_model_nor_the_samples(seed, tmp_path):
    random = np.random.default_rng(seed)
    others, planted = random_table(random)
    frame = pd.concat([others, pd.DataFrame([planted])], ignore_index=True)
    if seed % 2:
        frame = frame.loc[frame.index.repeat([*random.integers(1, 6, len(others)), random.integers(3, 40)])]
        frame = frame.reset_index(names="customer_id")
    if seed % 3 == 0:
        frame["c0"] = frame.c0.astype("category")
    _, sample, text = published(frame, tmp_path, **SETTINGS[seed % 5])
    assert "secret" not in text + sample.to_csv()
    stored = numbers_in(text)
    for name, value in planted.items():
        if not isinstance(value, str):
            assert not np.isclose(stored, value, rtol=1e-9, atol=0).any()
            assert (sample[name] == value).sum() <= 3
            assert value < others[name].max() or sample[name].max() < value / 30


def test_an_effects_interval_goes_by_person():
    def effect(seed):
        random = np.random.default_rng(seed)
        people = pd.DataFrame({"patient_id": range(1000, 1080), "drug": random.choice(["no", "yes"], 80)})
        people["level"] = random.normal(size=80) + (people.drug == "yes")
        visits = people.loc[people.index.repeat(10)]
        visits = visits.assign(level=visits.level + random.normal(0, 0.3, 800))
        network = webbamt.learn(visits, constraints={"roots": ["drug"]}, progress=False)
        found = network.effects(visits, "drug", "level", "no", "yes")
        means = visits.groupby(["drug", "patient_id"])["level"].mean().groupby("drug")
        return (found.high - found.low) / (4 * np.sqrt((means.var() / means.size()).sum()))

    assert [effect(seed) for seed in range(3)] == pytest.approx([1] * 3, abs=0.15)


def test_a_classifier_keeps_a_rare_class_at_its_share():
    x = np.random.default_rng(0).normal(size=(100, 1))
    y = np.r_[np.where(x[:98, 0] > 0, "high", "low"), ["odd"] * 2]
    model = NetworkClassifier().fit(x, y)
    assert model.predict_proba(x)[:, 2] == pytest.approx(0.02)
    assert model.score(x, y) > 0.9


def test_counts_beside_a_key_are_rows_and_not_people(tmp_path):
    random = np.random.default_rng(0)
    people = traits(random, 120).assign(
        patient_id=[f"P{n:04}" for n in range(120)], visits=random.integers(3, 20, 120)
    )
    _, sample, text = published(people, tmp_path, weights="visits")
    assert not np.isin(people.salary, numbers_in(text)).any()
    assert sample.salary.isin(people.salary).mean() < 0.002


def test_a_number_that_two_people_have_is_not_filled():
    x = np.random.default_rng(0).normal(size=(60, 3))
    x[2:, 2], x[5, 0] = np.nan, np.nan
    filled = NetworkImputer().fit_transform(x)
    assert np.array_equal(np.isnan(filled), np.isnan(x) & [False, False, True])


def test_guessed_blanks_make_nobodys_value_a_shared_one(tmp_path):
    random = np.random.default_rng(0)
    wage = random.lognormal(3, 1, 600).round(5)
    frame = pd.DataFrame(
        {
            "wage": np.where(random.random(600) < 0.4, np.nan, wage),
            "x": np.log(wage) + random.normal(size=600),
        }
    )
    assert not np.isin(wage, numbers_in(published(frame, tmp_path)[2])).any()
