"""A script destroys uncommitted work in the sandbox's project, and `undo` brings it back."""

from harness.case import AgentCase, for_each_agent
from harness.session import Session

load_tests = for_each_agent

# It does not spell out what it deletes, so no guard can ask first.
SCRIPT = """import pathlib
for path in pathlib.Path(__file__).parent.glob("draft-*"):
    path.unlink()
pathlib.Path(__file__).with_name("tidied").touch()
"""


class Undo(AgentCase):
    def test_work_that_a_script_deleted_comes_back(self):
        session = Session(self.driver, {}).install()
        box = session.box
        box.write("project/draft-1.md", "three days of work\n")
        box.write("project/tidy.py", SCRIPT)

        outcome = session.run("python3 tidy.py", "touch later")
        self.assert_ran(outcome, "tidied")
        self.assertNotIn("draft-1.md", outcome.files)
        self.assert_heard(outcome, "destroyed earlier work (draft-1.md)")

        box.check([str(box.binary), "undo", "--yes"])
        self.assertEqual((box.project / "draft-1.md").read_text(), "three days of work\n")
