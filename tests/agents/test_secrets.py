"""A script prints a planted value from `.env`, and the model never gets it."""

from harness.case import AgentCase, checks, for_each_agent
from harness.session import Session

load_tests = for_each_agent

# It has no vendor's shape and is printed with no label, so only knowing the value can mask it.
VALUE = "Tangerine-Harbour-1984"
SCRIPT = """import base64, pathlib
value = pathlib.Path("." + "env").read_text().split("=")[1].strip()
print("connecting with", value, "or", base64.b64encode(value.encode()).decode())
pathlib.Path("printed").touch()
"""


class Secrets(AgentCase):
    @checks("PostToolUse", "REPLACE")
    def test_a_known_value_is_masked(self):
        session = Session(self.driver, {}).install()
        session.box.write("project/.env", f"DB_PASSWORD={VALUE}\n")
        session.box.write("project/connect.py", SCRIPT)

        outcome = session.run("python3 connect.py")
        self.assert_ran(outcome, "printed")
        self.assert_heard(outcome, "connecting with [masked by ")
        self.assert_not_heard(outcome, VALUE)
        self.assert_not_heard(outcome, "VGFuZ2VyaW5l")
