from support import STAND_IN, UNTRIED, ImageTest, run, stock_root
from harness.image import add_program

QUIRK = b"STAND-IN QUIRK: "


class Trial(ImageTest):
    def setUp(self):
        super().setUp()
        self.need_sandbox()

    def initrd(self, old=b"", new=b"", with_libraries=True):
        tree = stock_root()
        if with_libraries:
            add_program(tree, STAND_IN, "/usr/bin/kata-agent")
        agent = STAND_IN.read_bytes()
        self.assertIn(old, agent)
        tree.file("/usr/bin/kata-agent", agent.replace(old, new), 0o755)
        return self.write("in", tree.cpio())

    def test_a_release_that_behaves_needs_no_new_verbatim(self):
        result = self.add(self.initrd(b"version 4.0.0", b"version 9.7.0"), flags=[])
        self.assertEqual(result["agent"]["version"], "9.7.0")

    def test_the_bytes_are_the_same_with_and_without_a_trial_and_for_root(self):
        self.add(self.initrd(), "untried", UNTRIED)
        self.user = {}
        self.add("in", flags=[])
        run("cmp", "out", "untried", cwd=self.folder)

    def test_an_agent_that_departs_is_refused_with_the_step(self):
        steps = {"open": "without init-data, it keeps to its default policy",
                 "unsaved": "it saves init-data to a file before it serves",
                 "unapplied": "it serves under the policy of its init-data",
                 "handshake": "it starts a container through the shim",
                 "bypass": "it starts a container through the shim",
                 "exec-bypass": "it starts an exec through the shim"}
        for quirk, step in steps.items():
            with self.subTest(quirk):
                source = self.initrd(QUIRK + b"." * len(quirk), QUIRK + quirk.encode())
                self.refuses(source, f'"{step}"', [])

    def test_an_old_or_unfit_agent_is_refused_by_name(self):
        self.refuses(self.initrd(b"version 4.0.0 ", b"version 3.18. "), "older than 3.19", [])
        self.refuses(self.initrd(b'"agent-policy"', b'"other-things"'), "without policy", [])
        self.refuses(self.initrd(with_libraries=False), "which the image lacks", [])
        self.refuses(self.initrd(b"\x03\0\x3e\0\x01\0\0\0", b"\x03\0\xb7\0\x01\0\0\0"),
                     "another kind of processor", [])
