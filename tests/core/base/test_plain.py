import pytest
from pydantic import ValidationError

from webbamt.core.base.options import LearnOptions
from webbamt.core.base.plain import explain
from webbamt.core.inference import Question
from webbamt.core.io.reading.options import ReadOptions

MANY = 5000
KEYS = dict.fromkeys(map(str, range(MANY)))


@pytest.mark.parametrize(
    ("model", "data", "message"),
    [
        (LearnOptions, {"columns": [1] * MANY}, "columns.0: Input should be a valid string"),
        (LearnOptions, {"constraints": {"tiers": [[1] * MANY] * MANY}}, "constraints.tiers.0.0: Input"),
        (LearnOptions, {"constraints": {"allowed": [["a"]] * MANY}}, "constraints.allowed.0.1: Field"),
        (LearnOptions, {"fixed": KEYS}, "fixed.0: Input should be a list"),
        (LearnOptions, {"fixed": {"a": [{"probabilities": KEYS}] * MANY}}, "fixed.a.0.probabilities.0"),
        (LearnOptions, {"em": KEYS}, "em: has 5,000 keys, but the only fields are max_iterations, "),
        (LearnOptions, {"x" * MANY: 1}, "x" * 200 + "…: There is no such field"),
        (ReadOptions, {"columns": KEYS}, "columns.0: Input"),
        (ReadOptions, {"columns": {"a": {"missing": [1] * MANY}}}, "columns.a.missing.0: Input"),
        (Question, {"evidence": KEYS}, "evidence.0: must be a state"),
        (Question, {"targets": [1] * MANY}, "targets.0: Input"),
    ],
    ids=range(11),
)
def test_a_large_faulty_input_raises_few_errors(model, data, message):
    with pytest.raises(ValidationError) as caught:
        model.model_validate(data)
    assert caught.value.error_count() <= 2
    assert explain(caught.value).startswith(message)
    assert ";" not in explain(caught.value)


def test_a_question_drops_repeats():
    question = Question(targets=["b", "a"] * MANY, evidence={"a": [1, True, "1"] * MANY})
    assert question.targets == ("b", "a")
    assert repr(question.evidence["a"]) == "(1, True, '1')"
