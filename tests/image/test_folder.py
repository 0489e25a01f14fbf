import shutil

from support import AGENT, MOVED, UNTRIED, ImageTest, Tree, run, stock_root


class Folder(ImageTest):
    def test_the_copy_has_the_shim_and_the_input_stays(self):
        root = self.unpack("in", stock_root())
        (root / "usr/bin").chmod(0o555)
        self.assertEqual(self.add("in/")["kind"], "rootfs")
        self.assertFalse(self.assert_protected("out")["insecure_no_tee"])
        self.assertEqual((self.folder / "out/usr/bin").stat().st_mode & 0o777, 0o555)
        run("diff", "-r", "--no-dereference", root, self.unpack("stock", stock_root()))
        for output in ("out", "in/inside"):
            self.assertEqual(self.image("add", "in", "-o", output, *UNTRIED)[0], 2)

    def test_every_agent_gets_a_shim_wherever_it_is(self):
        tree = stock_root()
        tree.file("/opt/odd name\x1b", AGENT, 0o700 | 0o055)
        self.unpack("in", tree)
        self.add("in")
        self.assertEqual([agent["path"] for agent in self.check("out", 0)["agents"]],
                         ["/opt/odd name\x1b", "/usr/bin/kata-agent"])
        self.assertNotIn("\x1b", self.image("check", "out")[1])

    def test_links_are_followed_inside_the_root_and_never_out_of_it(self):
        outside = self.unpack("outside", Tree())
        outside.chmod(0o777)
        tree = stock_root()
        tree.link("/usr/lib/verbatim", str(outside))
        self.unpack("in", tree)
        self.add("in")
        self.assertEqual(list(outside.iterdir()), [])
        self.assert_protected("out")

    def test_the_insecure_mark_is_shown_and_never_inherited(self):
        self.unpack("in", stock_root())
        self.add("in", flags=[*UNTRIED, "--insecure-no-tee"])
        self.assertTrue(self.assert_protected("out")["insecure_no_tee"])
        self.assertIn("NEVER CHECKED", self.image("check", "out")[1])
        shutil.copytree(self.folder / "out/etc/verbatim", self.folder / "in/etc/verbatim")
        self.refuses("in", "--insecure-no-tee is not given")

    def test_check_finds_each_way_around_the_shim(self):
        self.unpack("in", stock_root())
        self.add("in")
        moved = MOVED + "/usr/bin/kata-agent"
        changes = {
            "can start without": lambda root: shutil.copy(f"{root}{moved}", root / "init"),
            "/sbin names the moved": lambda root: (root / "sbin").symlink_to(MOVED + "/usr/bin"),
            "/etc/unit names the moved": lambda root: (root / "etc/unit").write_text(moved),
            "/etc/short names the moved":
                lambda root: (root / "etc/short").write_text(moved.removeprefix("/usr")),
            "/v names the moved": lambda root: (root / "v").symlink_to("usr/lib/verbatim"),
            MOVED + "/second names": lambda root: (root / MOVED[1:] / "second").write_bytes(AGENT),
            "not the one that was recorded":
                lambda root: (root / moved[1:]).write_bytes(AGENT + b"!"),
        }
        for number, (reason, change) in enumerate(changes.items()):
            change(shutil.copytree(self.folder / "out", self.folder / str(number), symlinks=True))
            self.assertIn(reason, self.check(str(number), 1)["reasons"][0])

    def test_another_build_of_the_shim_is_not_taken_on_trust(self):
        self.unpack("in", stock_root())
        self.add("in", flags=[*UNTRIED, "--shim", self.write("other", self.shim + b"!")])
        self.assertFalse(self.check("out", 3)["protected"])
        self.check("out", 0, "--shim", "other")
        code, _, err = self.image("check", "out", "--shim", self.write("none", AGENT))
        self.assertEqual(code, 2)
        self.assertIn("no verbatim-shim", err)

    def test_a_program_that_only_looks_like_a_shim_is_not_taken_on_trust(self):
        self.unpack("in", stock_root())
        self.add("in")
        (self.folder / "out/init").write_bytes(self.shim + AGENT)
        (self.folder / "out/init").chmod(0o755)
        self.assertIn("the shim at /init is another build", self.check("out", 3)["reasons"][0])

    def test_a_packed_program_is_said_to_be_unread(self):
        tree = stock_root()
        tree.file("/usr/bin/packed", b"\x7fELF UPX!", 0o755)
        self.unpack("in", tree)
        self.add("in")
        self.assertIn("/usr/bin/packed are packed", self.check("out", 0)["warnings"][0])

    def test_what_an_ordinary_user_cannot_copy_is_named(self):
        root = self.unpack("in", stock_root())
        root.chmod(0o555)
        self.add("in", "read-only")
        self.assertEqual((self.folder / "read-only").stat().st_mode & 0o777, 0o555)
        (root / "etc").chmod(0)
        self.refuses("in", "in/etc: Permission denied")
        (root / "etc").chmod(0o755)

    def test_the_builders_word_does_not_cover_an_old_or_unfit_agent(self):
        cases = [(AGENT.replace(b"4.0.0", b"3.18.0"), "3.18.0", "older than 3.19"),
                 (AGENT, "4.0", "its whole version"),
                 (AGENT + b"UPX!", "4.0.0", "packed with UPX"),
                 (AGENT, "4.4.0", 'not version "4.4.0"'),
                 (AGENT.replace(b"agent-policy", b""), "4.0.0", "without policy support"),
                 (AGENT.replace(b"initdata.toml", b""), "4.0.0", "before 3.19")]
        root = self.unpack("in", stock_root())
        for agent, version, cause in cases:
            (root / "usr/bin/kata-agent").write_bytes(agent)
            self.refuses("in", cause, ["--accept-agent", version])
