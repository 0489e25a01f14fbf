#include "verifier/boot/cmdline.h"

#include "tests/support/expect.h"

namespace verbatim::testing {
namespace {

using namespace verifier::boot;

std::string judged(const std::string& cmdline, std::optional<bool> has_initrd = true) {
  std::string ids;
  for (const auto& finding : judge_cmdline(cmdline, has_initrd)) {
    ids += (ids.empty() ? "" : " ") + finding.id.substr(finding.id.find('_') + 1);
  }
  return ids;
}

std::string table(const std::string& more = "") {
  return "dm-mod.create=\"dm-verity,,,ro,0 8 verity 1 /dev/vda1 /dev/vda2 4096 4096 1 0 sha256 " +
         std::string(64, 'a') + " 0b" + more + '"';
}

TEST(Cmdline, WhatGivesTheHostTheGuestVoidsIt) {
  for (const char* parameter : {"agent.debug_console",
                                "agent.debug_console_vport=1026",
                                "init=/bin/sh",
                                "rdinit=/bin/sh",
                                "\"init=/bin/sh\"",
                                "init=\"/bin/sh\"",
                                "--",
                                "agent.config_file=/run/a",
                                "KATA_AGENT_POLICY_FILE=/a",
                                "LD_PRELOAD=/a",
                                "root=/dev/vda1",
                                "root=/dev/dm-0",
                                "kata.extension.coco.verity_params",
                                "systemd.unit=rescue.target",
                                "systemd.debug-shell",
                                "systemd.run=id",
                                "rd.systemd.wants=a",
                                "single",
                                "1",
                                "-b",
                                "kgdboc=ttyS0",
                                "--config",
                                "-c",
                                "sysctl.kernel.core_pattern=|/a",
                                "quiet\tro",
                                "quiet\xA0ro"}) {
    EXPECT_EQ(judged(std::string("quiet ") + parameter + " panic=1"), "voids") << parameter;
  }
  EXPECT_EQ(judged(std::string(2040, ' ') + "quiet"), "voids");
}

TEST(Cmdline, QuotesHideNothingFromTheAgentOrSystemd) {
  for (const char* parameter :
       {"a=\"b agent.debug_console c\"", "sys\"temd\".run=id", "'systemd.run=id'"}) {
    EXPECT_CONTAINS(judged(parameter), "voids") << parameter;
  }
}

TEST(Cmdline, TheRootIsOneDiskUnderDmVerity) {
  EXPECT_EQ(judged(table() + " root=/dev/dm-0", false), "");
  EXPECT_EQ(root_verity_params(table()),
            "root_hash=" + std::string(64, 'a') +
                ",salt=0b,data_blocks=1,data_block_size=4096,hash_block_size=4096");
  for (const std::string& line :
       {table() + " root=/dev/dm-0 root=/dev/vdb", table() + " root=/dev/vdb",
        table() + ' ' + table() + " root=/dev/dm-0",
        table(" 1 ignore_corruption") + " root=/dev/dm-0",
        table(" 1 check_at_most_once") + " root=/dev/dm-0",
        table(";b,,,ro,0 8 linear /dev/vdb 0") + " root=/dev/dm-0", table(),
        std::string("quiet")}) {
    EXPECT_CONTAINS(judged(line, false), "voids") << line;
  }
}

TEST(Cmdline, OtherParametersWeakenOrAreUnknown) {
  for (const char* parameter :
       {"agent.log=debug", "agent.trace", "debug", "nokaslr", "agent.https_proxy=http://a",
        "agent.guest_components_rest_api=all", "agent.secure_storage_integrity=false"}) {
    EXPECT_EQ(judged(parameter), "weakens") << parameter;
  }
  for (const char* parameter :
       {"rw", "systemd.mask=kata-agent.service", "agent.server_addr=vsock://-1:9"}) {
    EXPECT_EQ(judged(parameter), "unknown") << parameter;
  }
}

TEST(Cmdline, RealLinesHaveOnlyWhatTheirOwnersAskedFor) {
  REQUIRE_SHARED_DATA();
  EXPECT_EQ(judged(read_shared("measurement/tdx/kata-4.4-runtime-rs/cmdline.txt"), false),
            "weakens weakens");
  EXPECT_EQ(judged(read_shared("measurement/tdx/kata-go-initrd/cmdline.txt")), "weakens weakens");
}

}  // namespace
}  // namespace verbatim::testing
