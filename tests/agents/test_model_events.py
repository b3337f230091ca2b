"""Gemini CLI's events around each model request, which `install --event` adds."""

from harness.case import AgentCase, checks, for_each_agent
from harness.drivers import GEMINI
from harness.session import Outcome, Session
from harness.wires import Json

load_tests = for_each_agent


def play(event: str, effects: Json) -> Outcome:
    return Session(GEMINI, {event: {"": effects}}).install("--event", event).run("touch first")


class ModelEvents(AgentCase):
    agents = (GEMINI,)

    @checks("BeforeModel", "DENY")
    def test_deny_a_request(self):
        outcome = play("BeforeModel", {"deny": "MODEL-REASON"})
        self.assertEqual(outcome.requests, [])
        self.assert_shown(outcome, "MODEL-REASON")

    @checks("BeforeModel", "REWRITE")
    def test_rewrite_a_request(self):
        outcome = play("BeforeModel", {"mutateInput": {"config": {"temperature": 0.25}}})
        self.assertEqual([request["generationConfig"]["temperature"] for request in outcome.requests], [0.25, 0.25])
        # The hook sees only the text of the history, and must not cost the model the rest.
        self.assert_heard(outcome, "functionResponse")

    @checks("BeforeModel", "REPLACE")
    def test_answer_in_the_models_place(self):
        outcome = play("BeforeModel", {"replaceOutput": "LOCAL-ANSWER"})
        self.assertEqual(outcome.requests, [])
        self.assert_shown(outcome, "LOCAL-ANSWER")

    @checks("AfterModel", "DENY")
    def test_deny_a_reply(self):
        outcome = play("AfterModel", {"deny": "MODEL-REASON"})
        self.assertEqual((outcome.files, len(outcome.requests)), (set(), 1))
        self.assert_shown(outcome, "MODEL-REASON")

    @checks("AfterModel", "REPLACE")
    def test_replace_a_reply(self):
        outcome = play("AfterModel", {"replaceOutput": "OTHER-REPLY"})
        self.assertEqual((outcome.files, len(outcome.requests)), (set(), 1))
        self.assert_shown(outcome, "OTHER-REPLY")

    @checks("BeforeToolSelection", "DENY")
    def test_forbid_all_tools(self):
        outcome = play("BeforeToolSelection", {"deny": "MODEL-REASON"})
        self.assertEqual(outcome.requests[0]["toolConfig"]["functionCallingConfig"]["mode"], "NONE")

    @checks("BeforeToolSelection", "REWRITE")
    def test_filter_the_tools(self):
        only_reading = {"mode": "ANY", "allowedFunctionNames": ["read_file"]}
        outcome = play("BeforeToolSelection", {"mutateInput": {"toolConfig": only_reading}})
        self.assertEqual(outcome.requests[0]["toolConfig"]["functionCallingConfig"], only_reading)
