// `collateral fetch`, always with --mirror, against a server that each test starts on loopback. The
// server SIMULATES the vendors' services with real collateral.

#include <arpa/inet.h>
#include <fmt/core.h>
#include <sys/socket.h>

#include <atomic>
#include <chrono>
#include <filesystem>
#include <map>
#include <thread>

#include "base/descriptor.h"
#include "base/file.h"
#include "base/hex.h"
#include "base/json.h"
#include "tests/support/expect.h"
#include "tests/support/process.h"

namespace verbatim::testing {
namespace {

struct Reply {
  std::string body;
  std::string header;
  int status = 200;
};

// For each path, the replies in turn. The last one repeats.
using Replies = std::map<std::string, std::vector<Reply>>;

class Mirror {
 public:
  explicit Mirror(Replies replies) : replies_(std::move(replies)) {
    sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    auto* generic = reinterpret_cast<sockaddr*>(&address);
    socklen_t size = sizeof address;
    if (bind(listener_.get(), generic, size) != 0 || listen(listener_.get(), 8) != 0 ||
        getsockname(listener_.get(), generic, &size) != 0) {
      throw std::runtime_error("cannot listen on loopback");
    }
    url_ = fmt::format("http://127.0.0.1:{}", ntohs(address.sin_port));
    server_ = std::jthread([this] {
      while (const Descriptor client{accept(listener_.get(), nullptr, nullptr)}) {
        serve(client.get());
      }
    });
  }
  ~Mirror() { shutdown(listener_.get(), SHUT_RDWR); }

  Outcome fetch(const Words& arguments) const {
    return run_program(Words{"env", "no_proxy=127.0.0.1", build_path("bin/verbatim"), "collateral",
                             "fetch", "--mirror", url_} +
                       arguments);
  }

  // Runs a command that `verify` printed, with nothing added but this mirror.
  Outcome follow(const std::string& command) const {
    return run_program({"env", "no_proxy=127.0.0.1", "bash", "-c",
                        R"(verbatim() { "$0" "$@" --mirror )" + url_ + "; }; " + command,
                        build_path("bin/verbatim")});
  }

  std::atomic<int> requests = 0;

 private:
  void serve(int client) {
    std::string request;
    for (char byte = 0; !request.ends_with("\r\n\r\n") && read(client, &byte, 1) == 1;) {
      request += byte;
    }
    ++requests;
    std::vector<Reply>& queue = replies_[request.substr(4, request.find(' ', 4) - 4)];
    const Reply reply = queue.empty() ? Reply{.status = 404} : queue.front();
    if (queue.size() > 1) queue.erase(queue.begin());
    const std::string text =
        fmt::format("HTTP/1.1 {} -\r\nConnection: close\r\nContent-Length: {}\r\n{}\r\n{}",
                    reply.status, reply.body.size(), reply.header, reply.body);
    send(client, text.data(), text.size(), MSG_NOSIGNAL);
  }

  Replies replies_;
  Descriptor listener_{socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)};
  std::string url_;
  std::jthread server_;
};

std::string data(const std::string& path) { return read_shared("attestation/" + path); }

constexpr const char* kChain = "/vcek/v1/Milan/cert_chain";
constexpr const char* kCrl = "/vcek/v1/Milan/crl";
constexpr const char* kTcbInfo = "/tdx/certification/v4/tcb?fmspc=b0c06f000000";

struct Machine {
  Words arguments;
  Replies replies;
  std::string leaf_path;
};

Machine milan(const TemporaryFolder& cache) {
  const std::string report = shared_path("attestation/snp/aci-v3-milan-policy/report.bin");
  const Json inspection = Json::parse(run_verbatim({"inspect", report, "--json"}).out);
  const std::string leaf = "/vcek/v1/Milan/" + inspection.at("fields").at("chip_id").string() +
                           "?blSPL=4&teeSPL=0&snpSPL=24&ucodeSPL=219";
  return {{report, "--at", "2026-07-15", "--cache", cache.path("cache")},
          {{kChain, {{data("amd/milan/ask.pem") + data("amd/milan/ark.pem")}}},
           {kCrl, {{data("amd/milan/crl-20260622.der")}}},
           {leaf, {{data("snp/aci-v3-milan-policy/vcek.der")}}}},
          leaf};
}

Machine intel(const TemporaryFolder& cache) {
  const auto piece = [](const std::string& name) {
    return data("intel/b0c06f000000-20250619/" + name);
  };
  std::string chain;
  for (const char byte : piece("tcb_signing_chain.pem")) chain += fmt::format("%{:02X}", int{byte});
  return {
      {shared_path("attestation/tdx/v4-uptodate-phala/quote.bin"), "--at", "2025-07-04", "--cache",
       cache.path("cache")},
      {{"/IntelSGXRootCA.der", {{piece("root_ca_crl.der")}}},
       {"/sgx/certification/v4/pckcrl?ca=platform&encoding=der", {{piece("pck_crl.der")}}},
       {kTcbInfo, {{piece("tcb_info.json"), "TCB-Info-Issuer-Chain: " + chain + "\r\n"}}},
       {"/tdx/certification/v4/qe/identity",
        {{piece("qe_identity.json"), "sgx-enclave-identity-issuer-chain: " + chain + "\r\n"}}}}};
}

Outcome verify(const Machine& machine) {
  return run_verbatim(Words{"verify", "--skip", "measurement,nonce,initdata"} + machine.arguments);
}

size_t files_in(const TemporaryFolder& cache) {
  std::error_code absent;
  return static_cast<size_t>(
      std::distance(std::filesystem::directory_iterator(cache.path("cache"), absent), {}));
}

TEST(Fetch, AMirrorMayBeAPccs) {
  REQUIRE_SHARED_DATA();
  const TemporaryFolder cache;
  Machine machine = intel(cache);
  const std::string crl = machine.replies.extract("/IntelSGXRootCA.der").mapped().at(0).body;
  machine.replies["/sgx/certification/v4/rootcacrl"] = {{"no CRL"}, {to_hex(crl)}};
  const Mirror mirror(machine.replies);
  EXPECT_CONTAINS(mirror.fetch(machine.arguments).err, "rootcacrl: the answer was not cached");
  EXPECT_EQ(mirror.fetch(machine.arguments).exit_code, 0);
  EXPECT_EQ(verify(machine).exit_code, 0);
}

TEST(Fetch, AsksForTheEarlyUpdateWhateverIsCached) {
  REQUIRE_SHARED_DATA();
  const TemporaryFolder cache;
  Machine machine = intel(cache);
  const std::string identity = "/tdx/certification/v4/qe/identity";
  machine.replies[kTcbInfo + std::string("&update=early")] = machine.replies.at(kTcbInfo);
  machine.replies[identity + "?update=early"] = machine.replies.at(identity);
  const Mirror mirror(machine.replies);
  EXPECT_EQ(mirror.fetch(machine.arguments).exit_code, 0);
  EXPECT_EQ(mirror.fetch(machine.arguments + Words{"--update", "early"}).exit_code, 0);
  EXPECT_EQ(mirror.requests, 6);
}

TEST(Fetch, FillsTheCacheThatVerifyReadsAndAsksOnlyOnce) {
  REQUIRE_SHARED_DATA();
  const TemporaryFolder cache;
  for (const Machine& machine : {milan(cache), intel(cache)}) {
    const Outcome before = verify(machine);
    EXPECT_EQ(before.exit_code, 3);
    EXPECT_CONTAINS(before.out, "to get what is missing: verbatim collateral fetch ");
    const Mirror mirror(machine.replies);
    const Outcome outcome = mirror.fetch(machine.arguments + Words{machine.arguments.front()});
    EXPECT_EQ(outcome.exit_code, 0) << outcome.err;
    EXPECT_EQ(verify(machine).exit_code, 0);
    EXPECT_CONTAINS(mirror.fetch(machine.arguments).out, "present");
    EXPECT_EQ(mirror.requests, machine.replies.size());
    EXPECT_EQ(mirror.fetch(machine.arguments + Words{"--refresh"}).exit_code, 0);
    EXPECT_EQ(mirror.requests, 2 * machine.replies.size());
  }
  EXPECT_EQ(files_in(cache), 8U);
}

TEST(Fetch, TheCommandThatVerifyPrintsGetsJustWhatIsMissing) {
  REQUIRE_SHARED_DATA();
  const TemporaryFolder cache;
  // A report of version 2 does not name its product, but its leaf does.
  const std::string folder = shared_path("attestation/snp/v2-milan-aci/");
  const Machine machine = {{folder + "report.bin", "--collateral", folder + "vcek.der", "--json",
                            "--at", "2026-07-15", "--cache", cache.path("cache")}};
  const Mirror mirror(milan(cache).replies);
  const Outcome outcome =
      mirror.follow(Json::parse(verify(machine).out).at("fetch_command").string());
  EXPECT_EQ(outcome.exit_code, 0) << outcome.err;
  EXPECT_EQ(mirror.requests, 2);
  EXPECT_EQ(verify(machine).exit_code, 0);
}

TEST(Fetch, ALeafThatOneFileCarriesIsStillFetchedForTheNext) {
  REQUIRE_SHARED_DATA();
  const TemporaryFolder cache;
  const Machine machine = milan(cache);
  const Json::Object chain = {{"vcek", to_hex(machine.replies.at(machine.leaf_path).at(0).body)}};
  const Json carrier = Json::Object{{"attestation_report", to_hex(read_file(machine.arguments[0]))},
                                    {"cert_chain", chain}};
  const Outcome outcome =
      Mirror(machine.replies)
          .fetch(Words{cache.write("first", carrier.dump())} + machine.arguments);
  EXPECT_EQ(outcome.exit_code, 0) << outcome.err;
  EXPECT_EQ(verify(machine).exit_code, 0);
}

TEST(Fetch, WaitsAsLongAsItIsToldOrStopsAsking) {
  REQUIRE_SHARED_DATA();
  const TemporaryFolder cache;
  Machine machine = milan(cache);
  const Mirror closed({{kChain, {{"", "Retry-After: 3600\r\n", 429}}}});
  const Outcome refused = closed.fetch(machine.arguments + Words{intel(cache).arguments.front()});
  EXPECT_EQ(refused.exit_code, 3);
  EXPECT_CONTAINS(refused.err, "HTTP status 429; try again in 3600 s");
  EXPECT_EQ(closed.requests, 1);

  const Mirror later({{kChain, {{"", "Retry-After: Fri, 31 Dec 9999 23:59:59 GMT\r\n", 503}}}});
  EXPECT_CONTAINS(later.fetch(machine.arguments).err, "HTTP status 503; try again in ");
  EXPECT_EQ(later.requests, 1);

  machine.replies[kCrl].insert(machine.replies[kCrl].begin(),
                               {"slow down", "Retry-After: 2\r\n", 429});
  const auto start = std::chrono::steady_clock::now();
  EXPECT_EQ(Mirror(machine.replies).fetch(machine.arguments).exit_code, 0);
  EXPECT_GE(std::chrono::steady_clock::now() - start, std::chrono::seconds(2));
}

TEST(Fetch, CachesNothingThatItCannotAuthenticate) {
  REQUIRE_SHARED_DATA();
  const std::string chain = data("amd/milan/ask.pem") + data("amd/milan/ark.pem");
  std::string forged_crl = data("amd/milan/crl-20260622.der");
  forged_crl.back() ^= 1;
  const Machine sample = intel(TemporaryFolder());
  const Reply info = sample.replies.at(kTcbInfo).front();
  std::string forged_info = info.body;
  forged_info.replace(forged_info.find("OutOfDate"), 9, "UpToDate");
  const struct {
    std::string path;
    Reply reply;
    std::string message;
    size_t files_before;
  } cases[] = {
      {kChain, {"<html>"}, "holds no collateral", 0},
      {kChain, {.status = 500}, "HTTP status 500", 0},
      {kChain, {"", "Location: /elsewhere\r\n", 302}, "HTTP status 302", 0},
      {kChain, {std::string(2 << 20, 'x')}, "more than 1048576 bytes", 0},
      {kChain, {chain.substr(0, 3000)}, "does not end with", 0},
      {kChain, {data("amd/genoa/ask.pem") + data("amd/genoa/ark.pem")}, "no current SEV-Milan", 0},
      {kChain, {chain + data("amd/genoa/ask.pem")}, "no trusted root vouches", 0},
      {kCrl, {forged_crl}, "did not sign the CRL", 1},
      {kCrl, {data("amd/milan/crl-20220509.der")}, "expired", 1},
      {milan(TemporaryFolder()).leaf_path,
       {data("snp/v3-milan-aci/vcek.der")},
       "the VCEK is for",
       2},
      {kTcbInfo, {forged_info, info.header}, "did not sign these bytes", 2},
      {kTcbInfo, {info.body}, "without its signer", 2},
      {kTcbInfo, {data("intel/90c06f000000-20250605/tcb_info.json"), info.header}, "for FMSPC", 2},
  };
  for (const auto& test : cases) {
    const TemporaryFolder cache;
    Machine machine = test.path == kTcbInfo ? intel(cache) : milan(cache);
    machine.replies[test.path] = {test.reply};
    const Outcome outcome = Mirror(machine.replies).fetch(machine.arguments);
    EXPECT_EQ(outcome.exit_code, 3) << test.message;
    EXPECT_CONTAINS(outcome.err, test.message);
    EXPECT_EQ(files_in(cache), test.files_before) << test.message;
  }
}

TEST(Fetch, SaysWhatTheEvidenceDoesNotTell) {
  REQUIRE_SHARED_DATA();
  const TemporaryFolder cache;
  const Mirror mirror({});
  const Words old = {shared_path("attestation/snp/v2-milan-aci/report.bin"), "--cache",
                     cache.path()};
  EXPECT_CONTAINS(mirror.fetch(old).err, "give --product");
  EXPECT_EQ(mirror.requests, 0);
  EXPECT_CONTAINS(mirror.fetch(old + Words{"--product", "Milan"}).err,
                  "/Milan/cert_chain: HTTP status 404");
}

TEST(Fetch, IsTheOnlyProgramThatLinksLibcurl) {
  EXPECT_CONTAINS(run_program({"ldd", build_path("bin/verbatim-fetch")}).out, "libcurl");
  EXPECT_FALSE(contains(run_program({"ldd", build_path("bin/verbatim")}).out, "libcurl"));
}

}  // namespace
}  // namespace verbatim::testing
