#include "pss/change/texts.h"

#include <fmt/core.h>

#include <set>

#include "base/escape.h"

namespace verbatim::pss {
namespace {

Words image_lines(const Images& images) {
  Words lines;
  for (const auto& [reference, image] : images) {
    lines.push_back(fmt::format("{}: USER {} ({})", reference,
                                image.user ? quote(*image.user) : "unknown", image.source));
    if (image.safe_user) {
      lines.push_back(fmt::format("  the operator vouches for UID {}", *image.safe_user));
    }
    if (!image.volumes.empty()) lines.push_back("  volumes: " + joined(image.volumes));
  }
  return lines;
}

std::string evidence(const Case& planned) {
  const Record& record = planned.record;
  const Classification& result = planned.classification;
  return "Workload:\n" + code_block({record.id.full_name()}) +
         fmt::format("It violates `{}`:\n", record.standard.name()) + code_block(record.reasons) +
         "Images:\n" + code_block(image_lines(planned.images)) +
         fmt::format("Classified as `{}` by {}:\n", name_of(result.category),
                     result.by_model ? "a model, which only proposes" : "rules") +
         code_block({result.reason});
}

std::string run_line(const Case& planned) { return "Run-Id: " + planned.record.run_id + "\n"; }

std::string initdata_steps(const Identity& id) {
  const std::string workload = "--workload " + shell_word(id.kind + "/" + id.name);
  const std::string name = id.namespace_name + (id.namespace_name.empty() ? "" : "-") + id.name;
  return "**This invalidates the pod's init-data.** Its policy pins the old values, so the guest "
         "will refuse the new containers, and a new policy has a new HOST_DATA or MRCONFIGID. "
         "Before merging, with the rendered manifest of this branch in `pod.yaml`:\n" +
         code_block({"genpolicy --silent-unsupported-fields -y pod.yaml",
                     "verbatim harden pod.yaml -o pod.yaml " + workload,
                     "verbatim digest pod.yaml " + workload,
                     "verbatim initdata extract pod.yaml " + workload + " -o initdata.toml",
                     "verbatim gate propose GATE_DIR " + shell_word(name) + " initdata.toml"}) +
         "Give genpolicy your usual settings and init-data; the flag is for `runAsNonRoot`, which "
         "it does not know. Commit the new annotation here, and merge once the gate has accepted "
         "the proposal.\n\n";
}

std::string consequences(const Fixed& fixed) {
  std::string text;
  const Identity& id = fixed.planned->record.id;
  if (is_among(id.kind, {"Pod", "Job"})) {
    text +=
        "These fields of a " + id.kind + " cannot be updated: delete it and create it again.\n\n";
  }
  if (fixed.invalidates_initdata()) {
    if (std::ranges::count(fixed.patch, "allowPrivilegeEscalation", &Setting::field) > 0) {
      text +=
          "Under Kata's Go runtime, the new policy will deny every `kubectl exec` and exec probe, "
          "since that runtime sends them without no-new-privileges.\n\n";
    }
    return text + initdata_steps(id);
  }
  const Pod pod = read_pod(fixed.before->body);
  if (pod.is_confidential()) {
    text += "The pod's init-data stays valid: no policy holds these fields.\n\n";
  } else if (pod.is_peer_pod && changes_policy(fixed.patch)) {
    text +=
        "This peer pod gets the cluster's default init-data. If that has a policy that was "
        "generated for this pod, generate it again before you merge.\n\n";
  }
  return text;
}

}  // namespace

bool Fixed::invalidates_initdata() const {
  // The annotation may be added on the way from Git to the cluster.
  return changes_policy(patch) && (read_pod(before->body).is_confidential() ||
                                   read_pod(planned->record.pod).is_confidential());
}

Words lines_of(const Patch& patch) {
  Words lines;
  for (const auto& [container, field, value] : patch) {
    lines.push_back(printable(fmt::format("{}: {} = {}", container, field, value.dump())));
  }
  return lines;
}

PullRequest fix_request(std::vector<Fixed> fixed, const Words& files,
                        const Words& still_violating) {
  // Several overlays may make the same workload.
  std::set<std::string> seen;
  std::erase_if(fixed, [&](const Fixed& one) {
    return !seen.insert(one.planned->record.id.full_name() + json_of(one.patch).dump() +
                        (one.invalidates_initdata() ? "init-data" : ""))
                .second;
  });
  // What must be done before merging comes first, where a long text is not cut.
  std::ranges::stable_partition(fixed, &Fixed::invalidates_initdata);
  const Case& first = *fixed.at(0).planned;
  PullRequest request{.title = printable(fmt::format(
                          "Make {}{} meet {}", first.record.id.full_name(),
                          fixed.size() > 1 ? " and others" : "", first.record.standard.name()))};
  for (const Fixed& one : fixed) {
    request.body += evidence(*one.planned) + "Set in each container's `securityContext`:\n" +
                    code_block(lines_of(one.patch)) + consequences(one);
    request.is_draft |= one.invalidates_initdata();
  }
  request.body += "Edited:\n" + code_block(files) +
                  "Everything made from these files was rendered again. Only these values changed, "
                  "and the result passes the check. Nothing was run: test it for setuid programs "
                  "and for system calls that the default seccomp profile blocks.\n\n";
  if (!still_violating.empty()) {
    request.body += "Without a fix, from the same source:\n" + code_block(still_violating);
  }
  request.body += run_line(first);
  return request;
}

PullRequest image_issue(const Case& planned) {
  return {.title = printable("Give the images of " + planned.record.id.full_name() +
                             " a numeric non-root USER"),
          .body = evidence(planned) +
                  "With `runAsNonRoot`, the kubelet starts no image whose USER is root or a name. "
                  "End the Dockerfile with a number, such as `USER 10001:10001`, let that user own "
                  "what the program writes, and remove any `runAsUser: 0`. If the image already "
                  "works as some UID, give that to `verbatim pss classify --run-as-user IMAGE=UID` "
                  "instead.\n\n" +
                  run_line(planned)};
}

PullRequest isolation_advice(const Case& planned) {
  const bool fits_baseline =
      check(read_pod(planned.record.pod), {Level::kBaseline, planned.record.standard.version})
          .empty();
  return {
      .title = printable("Isolate " + planned.record.id.full_name()),
      .body = evidence(planned) +
              fmt::format("No patch is proposed. If the workload needs this, move it to a "
                          "namespace of its own that enforces `{}`, with `warn` and `audit` at "
                          "`{}`. Let only its owners create pods there, and consider nodes of "
                          "its own. Then the rest of its present namespace can be enforced.\n\n",
                          fits_baseline ? "baseline" : "privileged",
                          planned.record.standard.level_name()) +
              run_line(planned)};
}

}  // namespace verbatim::pss
