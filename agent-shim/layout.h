#pragma once

// The shim's files in a guest image. The measurement covers them, so the host cannot add one.
namespace verbatim::shim {

// `verbatim image add` moves an agent from PATH to kAgentTree + PATH, and puts the shim at PATH.
inline constexpr const char* kAgentTree = "/usr/lib/verbatim/agent";
// Beside the moved agent, its SHA-256 in hexadecimal and a newline.
inline constexpr const char* kDigestSuffix = ".sha256";

// The image builder's choices.
inline constexpr const char* kInsecureNoTee = "/etc/verbatim/insecure-no-tee";
inline constexpr const char* kAcceptedAgent = "/etc/verbatim/accepted-agent";  // The overlay's.

// The agent's own paths.
inline constexpr const char* kInitdataFolder = "/run/confidential-containers/initdata";
inline constexpr const char* kInitdataFile = "/run/confidential-containers/initdata/initdata.toml";
inline constexpr const char* kDefaultPolicy = "/etc/kata-opa/default-policy.rego";

// The disk from which the agent must take checked init-data. No driver gives a disk this name.
inline constexpr const char* kOwnDisk = "/dev/vd-verbatim";

}  // namespace verbatim::shim
