import pytest

from tests.support.rest import refusal
from tests.support.studies import CHURN_EFFECT, subscribers

QUESTION = {"treatment": "contract", "outcome": "churn", "from": "monthly", "to": "two years"}


def learned(api):
    dataset = api.upload(subscribers().to_csv(index=False).encode())
    tiers = [["age", "region"], ["contract"], ["churn"]]
    return dataset, api.learn(dataset, preset="classic", constraints={"tiers": tiers})


@pytest.fixture(scope="module")
def churn(api):
    return learned(api)[1]


def ask(api, network, wait=300, **changes):
    return api.post(f"/networks/{network['id']}/effects?wait={wait}", json=QUESTION | changes)


def test_an_effect_is_work_that_is_listed_renamed_and_deleted(api, churn):
    reply = ask(api, churn)
    work, result = reply.json(), reply.json()["result"]
    assert (reply.status_code, work["status"], work["network"]) == (201, "ready", churn["id"])
    assert work["question"].items() >= QUESTION.items()
    assert result["low"] < CHURN_EFFECT < result["high"] < 0
    assert (result["state"], result["adjusted_for"]) == ("yes", ["age", "region"])
    path = f"/effects/{work['id']}"
    assert api.get(path).json() == work == api.get(f"/effects?network={churn['id']}").json()["items"][0]
    assert api.patch(path, json={"name": "Contracts"}).json()["name"] == "Contracts"
    assert api.delete(path).status_code == 204
    assert "no effect" in refusal(api.get(path), 404)


def test_a_faulty_question_is_refused_before_it_is_queued(api, churn, garden):
    assert "Did you mean 'churn'" in refusal(ask(api, churn, outcome="chrun"))
    assert "no state 'weekly'" in refusal(ask(api, churn, to="weekly"))
    assert '"treated"' in refusal(ask(api, churn, among="all"))
    assert "imported" in refusal(ask(api, garden), 409)


def test_what_the_rows_refuse_fails_the_work(api, churn):
    work = ask(api, churn, among={"age": {"min": 80}}).json()
    assert (work["status"], work["result"]) == ("failed", None)
    assert "needs 20 rows of the subgroup" in work["error"]


def test_an_effect_can_be_cancelled(api, churn, paused):
    work = ask(api, churn, wait=0).json()
    assert api.post(f"/effects/{work['id']}/cancel").json()["status"] == "cancelled"


def test_an_effect_rests_on_the_rows_as_they_were_learned_and_goes_with_its_network(api):
    dataset, network = learned(api)
    first = ask(api, network).json()
    api.reread(dataset, columns={"age": {"kind": "ignored"}})
    assert ask(api, network).json()["result"] == first["result"]
    api.delete(f"/datasets/{dataset['id']}")
    assert "deleted" in refusal(ask(api, network), 409)
    api.delete(f"/networks/{network['id']}")
    assert api.get(f"/effects/{first['id']}").status_code == 404
