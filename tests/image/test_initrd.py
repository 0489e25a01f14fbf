import gzip
import os
import random
import shutil
import signal
import time

from support import AGENT, ALLOW_ALL, MOVED, UNTRIED, ImageTest, Tree, need, run, sha256, stock_root

COMPRESSORS = [["gzip"], ["bzip2"], ["xz", "--check=crc32"], ["xz", "--format=lzma"], ["zstd"],
               ["lz4", "-l"], ["lzop"]]


class Initrd(ImageTest):
    def names_in(self, archive):
        return run("cpio", "--list", given=archive).decode().split()

    def test_the_shim_takes_the_agents_place_and_all_else_stays(self):
        stock = stock_root().cpio()
        result = self.add(self.write("in", gzip.compress(stock)))
        self.assertEqual(result["configuration"], [f'initrd = "{self.folder}/out"'])
        self.assertEqual(gzip.decompress((self.folder / "in").read_bytes()), stock)
        for name, archive in (("old", stock),
                              ("new", gzip.decompress((self.folder / "out").read_bytes()))):
            (self.folder / name).mkdir()
            run("cpio", "--extract", given=archive, cwd=self.folder / name)
        self.assertEqual((self.folder / "new/bin/kata-agent").read_bytes(), self.shim)
        self.assertEqual((self.folder / f"new{MOVED}/usr/bin/kata-agent").read_bytes(), AGENT)
        run("diff", "-r", "--no-dereference", "-x", "kata-agent", "-x", "verbatim", "old", "new",
            cwd=self.folder)
        self.assertEqual(self.assert_protected("out")["default_policy"], {
            "path": "/etc/kata-opa/allow-all.rego", "sha256": sha256(ALLOW_ALL.encode()),
            "allows": ["CreateContainerRequest"]})
        self.assertEqual(self.check("in", 1)["shim"], None)

    def test_every_compression_gives_the_same_bytes(self):
        outputs = set()
        for command in COMPRESSORS:
            need(shutil.which(command[0]), command[0])
            with self.subTest(command):
                packed = run(*command, "-c", given=stock_root().cpio())
                self.add(self.write("in", packed))
                outputs.add((self.folder / "out").read_bytes())
                self.refuses(self.write("cut", packed[:-20]), "offset 0x0")
        self.assertEqual(len(outputs), 1)

    def test_a_large_one_has_the_same_bytes_on_one_core(self):
        tree, content = stock_root(), random.Random(1).randbytes(9 << 20) + bytes(9 << 20)
        tree.file("/large", content)
        self.add(self.write("in", gzip.compress(tree.cpio(), 1)))
        core = min(os.sched_getaffinity(0))
        self.add("in", "again", preexec_fn=lambda: os.sched_setaffinity(0, {core}))
        written = (self.folder / "out").read_bytes()
        self.assertTrue(written == (self.folder / "again").read_bytes())
        self.assertTrue(content in gzip.decompress(written))

    def test_joined_archives_are_read_as_the_kernel_does(self):
        early, old, new = Tree(), stock_root(), Tree()
        early.file("/kernel/x86/microcode/AuthenticAMD.bin", "microcode")
        old.file("/usr/bin/kata-agent", AGENT + b" superseded agent", 0o755)
        new.file("/usr/bin/kata-agent", AGENT, 0o755)
        # Through the link /bin, and without the entries of its folders.
        last = new.cpio().replace(b"usr/bin/kata-agent", b"././bin/kata-agent")
        for command in COMPRESSORS[:5]:
            need(shutil.which(command[0]), command[0])
            with self.subTest(command):
                self.add(self.write("in", early.cpio() + bytes(512) +
                                    run(*command, given=old.cpio()) + gzip.compress(last)))
                self.assert_protected("out")
                unpacked = gzip.decompress((self.folder / "out").read_bytes())
                self.assertIn(b"microcode", unpacked)
                self.assertNotIn(b"superseded agent", unpacked)

    def test_no_first_part_has_the_agent_at_its_old_path(self):
        self.add(self.write("in", stock_root().cpio()))
        names = self.names_in((self.folder / "out").read_bytes())
        self.assertEqual((names.count("usr/bin/kata-agent"), names[-1]), (1, "usr/bin/kata-agent"))

    def test_a_shim_that_is_only_appended_does_not_protect(self):
        self.add(self.write("in", stock_root().cpio()))
        joined = self.write("joined", stock_root().cpio() + (self.folder / "out").read_bytes())
        self.assertIn("short of memory", self.check(joined, 1)["reasons"][0])

    def test_a_replaced_link_to_the_moved_agent_does_not_protect(self):
        self.add(self.write("in", stock_root().cpio()))
        first, last = Tree(), Tree()
        first.link("/init", MOVED + "/usr/bin/kata-agent")
        last.link("/init", "/usr/bin/kata-agent")
        joined = (self.folder / "out").read_bytes() + first.cpio() + last.cpio()
        self.write("joined", joined)
        self.assertIn("/init names the moved", self.check("joined", 1)["reasons"][0])

    def test_hard_links_stay_but_an_agents_is_refused(self):
        root = self.unpack("root", stock_root())

        def pack():
            return self.write("in", run("sh", "-c", "find . | cpio -o -H newc", cwd=root))

        (root / "usr/bin/same").hardlink_to(root / "usr/bin/other")
        self.add(pack())
        run("cpio", "--extract", "-F", "../out", cwd=self.unpack("new", Tree()))
        self.assertTrue((self.folder / "new/bin/same").samefile(self.folder / "new/bin/other"))
        self.assertEqual((self.folder / "new/bin/same").read_text(), "#!/bin/sh\n")
        (root / "init").hardlink_to(root / "usr/bin/kata-agent")
        self.refuses(pack(), "hard link")

    def test_what_is_not_a_stock_initrd_is_refused(self):
        stock = stock_root().cpio()
        self.add(self.write("in", stock))
        self.refuses("out", "already has a shim")
        overlay = Tree()
        overlay.file("/usr/bin/verbatim-shim", self.shim, 0o755)
        self.refuses(self.write("overlaid", stock + overlay.cpio()), "already has a shim")
        self.assertIn("overlay", self.check("overlaid", 1)["reasons"][1])
        self.refuses(self.write("none", Tree().cpio()), "no kata-agent")
        self.refuses(self.write("cut", stock[:len(stock) // 2]), "offset 0x0")
        self.refuses(self.write("junk", stock + b"junk"), f"offset {len(stock):#x}")
        self.refuses(self.write("empty", b""), "neither an initrd nor a disk")
        self.refuses(self.write("tar", gzip.compress(stock_root().tar())), "newc")
        self.refuses("missing", "No such file")

    def test_changed_bytes_give_an_answer_and_never_a_crash(self):
        chance, stock = random.Random(1), stock_root().cpio()
        for _ in range(60):
            changed = bytearray(stock)
            for _ in range(3):
                changed[chance.randrange(len(stock))] = chance.choice(b"0Ff/.\0\x1b")
            code, out, err = self.image("check", self.write("in", changed))
            self.assertIn(code, (1, 2), err)
            self.assertNotIn("\x1b", out + err)

    def test_the_input_is_never_the_output(self):
        self.write("in", stock_root().cpio())
        (self.folder / "link").symlink_to("in")
        for output in ("in", "link", "-", "."):
            self.assertEqual(self.image("add", "in", "-o", output, *UNTRIED)[0], 2, output)
        self.assertEqual((self.folder / "in").read_bytes(), stock_root().cpio())

    def test_a_kill_leaves_nothing_behind(self):
        tree = stock_root()
        tree.file("/large", random.Random(1).randbytes(30 << 20))
        self.write("in", tree.cpio() + gzip.compress(Tree().cpio()))
        with self.start("add", "in", "-o", "out", *UNTRIED) as process:
            while not list(self.folder.glob(".verbatim-*/*")):
                time.sleep(0.001)
            process.kill()
            process.communicate()  # Its janitor holds the pipe until it is done.
        self.assertEqual(process.returncode, -signal.SIGKILL)
        self.assertEqual([path.name for path in self.folder.iterdir()], ["in"])
