import json
import random
import re
import shutil
import time

from support import AGENT, MOVED, UNTRIED, ImageTest, run, stock_root
from harness.disk import MIB, Layout, make_disk

SMALL = Layout(megabytes=16)


class Disk(ImageTest):
    def make(self, layout=SMALL, tree=None):
        shutil.rmtree(self.folder / "root", ignore_errors=True)
        return make_disk(self.unpack("root", tree or stock_root()), self.folder / "in", layout)

    def partitions(self, name, skip=0):
        disk = (self.folder / name).read_bytes()[skip:]
        table = json.loads(run("sfdisk", "--json", self.folder / self.write("table", disk)))
        return [disk[part["start"] * 512:][:part["size"] * 512]
                for part in table["partitiontable"]["partitions"]]

    def flip(self, name, content):
        disk = bytearray((self.folder / name).read_bytes())
        disk[disk.index(content)] ^= 1
        return self.write("changed", disk)

    def try_every_layout(self, file_system):
        for verity, dax_header in ((True, True), (True, False), (False, True), (False, False)):
            with self.subTest(verity=verity, dax_header=dax_header):
                old = self.make(Layout(file_system, verity, dax_header, 16))
                stock = (self.folder / "in").read_bytes()
                result = self.add("in", flags=UNTRIED + ["--kernel-verity-params", old] * verity)
                self.assertEqual((self.folder / "in").read_bytes(), stock)
                params = result["kernel_verity_params"]
                self.assertEqual(result["configuration"][1:], [
                    f'rootfs_type = "{file_system}"', f'kernel_verity_params = "{params or ""}"'])
                self.assertEqual(self.assert_protected("out")["kernel_verity_params"], params)
                parts = self.partitions("out")
                self.assertEqual(self.partitions("out", 2 * MIB * dax_header), parts)
                if verity:
                    values = dict(field.split("=") for field in params.split(","))
                    self.assertEqual(int(values["data_blocks"]) * 4096, len(parts[0]))
                    run("veritysetup", "verify", "--no-superblock", "--salt", values["salt"],
                        self.write("data", parts[0]), self.write("tree", parts[1]),
                        values["root_hash"], cwd=self.folder)

    def require_same_bytes(self, layout):
        self.make(layout)
        self.add("in")
        time.sleep(1.1)  # So that a time from the clock would differ.
        self.user = {}
        self.add("in", "again", umask=0o077)
        run("cmp", "out", "again", cwd=self.folder)

    def test_ext4_in_every_layout(self):
        self.try_every_layout("ext4")
        self.write("data", self.partitions("out")[0])
        for path, content in (("/bin/kata-agent", self.shim),
                              (MOVED + "/usr/bin/kata-agent", AGENT)):
            self.assertEqual(run("debugfs", "-R", f"cat {path}", "data", cwd=self.folder), content)

    def test_erofs_in_every_layout(self):
        self.need_sandbox()
        self.try_every_layout("erofs")

    def test_ext4_gives_the_same_bytes_for_any_time_and_user(self):
        self.require_same_bytes(SMALL)

    def test_erofs_gives_the_same_bytes_for_any_time_and_user(self):
        self.need_sandbox()
        self.require_same_bytes(Layout("erofs"))

    def test_an_erofs_partition_grows(self):
        self.need_sandbox()
        self.make(Layout("erofs"))
        larger = self.write("larger", self.shim + random.Random(1).randbytes(8 * MIB))
        params = self.add("in", flags=[*UNTRIED, "--shim", larger])["kernel_verity_params"]
        self.assertEqual(self.partitions("out"), self.partitions("out", 2 * MIB))
        self.assertGreater(len(self.partitions("out")[0]), 8 * MIB)
        self.check("out", 0, "--shim", larger, "--kernel-verity-params", params)

    def test_erofs_keeps_owners_modes_and_devices_and_refuses_attributes(self):
        self.need_sandbox()
        root = self.unpack("root", stock_root())
        run("fakeroot", "sh", "-ec", "mknod root/null c 1 3; chown 5:6 root/usr/bin/other; "
            "chmod 4711 root/usr/bin/other; chmod 555 root/usr/bin; mkfs.erofs in root; "
            "chmod 755 root/usr/bin", cwd=self.folder)
        self.add("in")
        for path, expected in (("/null", "char dev"), ("/usr/bin", "0555"),
                               ("/usr/bin/other", r"Uid: 5 +Gid: 6 +Access: 0711")):
            self.assertRegex(run("dump.erofs", f"--path={path}", self.folder / "out").decode(),
                             re.compile(expected, re.I))
        listing = run("fakeroot", "sh", "-ec", "fsck.erofs --extract=new --preserve out; "
                      "stat -c %a new/usr/bin/other", cwd=self.folder)
        self.assertEqual(listing, b"4711\n")
        run("fakeroot", "sh", "-ec", "setcap cap_kill=ep usr/bin/other; mkfs.erofs ../in .",
            cwd=root)
        self.refuses("in", "extended attributes")

    def test_a_large_indexed_folder_and_a_label_survive(self):
        tree = stock_root()
        for number in range(600):
            tree.file(f"/usr/bin/program-with-a-long-name-{number}", "")
            tree.file(f"/usr/lib/library-with-a-long-name-{number}", "")
        run("mkfs.ext4", "-q", "-N", "2000", "-d", self.unpack("root", tree), "in", "16M",
            cwd=self.folder)
        run("debugfs", "-w", "-R", "ea_set /usr/bin/kata-agent security.selinux agent_t", "in",
            cwd=self.folder)
        run("e2fsck", "-fyD", "in", cwd=self.folder)
        self.add("in")
        self.assert_protected("out")
        self.assertIn(b"agent_t", run("debugfs", "-R", "ea_list /usr/bin/kata-agent", "out",
                                      cwd=self.folder))

    def test_a_hash_tree_with_a_superblock_keeps_one(self):
        self.make(SMALL._replace(dax_header=False))
        data, _ = self.partitions("in")
        run("veritysetup", "format", self.write("data", data), "tree", cwd=self.folder)
        with (self.folder / "in").open("r+b") as disk:
            disk.seek(MIB + len(data))
            disk.write((self.folder / "tree").read_bytes())
        self.refuses(self.flip("in", b"default CreateContainer"), "its own hash tree")
        root_hash = self.add("in")["kernel_params"].rpartition("=")[2]
        data, tree = self.partitions("out")
        run("veritysetup", "verify", self.write("data", data), self.write("tree", tree), root_hash,
            cwd=self.folder)

    def test_a_changed_byte_is_found_or_said_to_be_unchecked(self):
        old = self.make()
        self.refuses(self.flip("in", b"default CreateContainer"), "does not match",
                     [*UNTRIED, "--kernel-verity-params", f'kernel_verity_params = "{old}"'])
        self.refuses("in", "no valid root_hash", [*UNTRIED, "--kernel-verity-params", "salt=00"])
        self.assertIn("not checked against its hash tree", self.add("in")["warnings"][-1])
        result = self.check(self.flip("out", b"default CreateContainer"), 0)
        self.assertIsNone(result["kernel_verity_params"])
        self.assertIn("was not checked", result["warnings"][-1])

    def test_a_full_damaged_or_foreign_disk_is_refused(self):
        tree = stock_root()
        tree.file("/filler", b"x" * 6 * MIB)
        self.make(SMALL, tree)
        self.refuses("in", "is full")
        self.make()
        disk = (self.folder / "in").read_bytes()
        self.refuses(self.write("cut", disk[:8 * MIB]), "ends before partition 1")
        self.refuses(self.flip("in", b"allow-all.rego"), "damaged")
        self.refuses(self.write("wiped", disk[:3 * MIB] + bytes(len(disk) - 3 * MIB)),
                     "neither an initrd nor a disk")
        self.refuses(self.write("two", disk[:2 * MIB] + bytes(512) + disk[2 * MIB + 512:]),
                     "do not name the same root")
        self.add("in")
        self.refuses("out", "already has a shim")
