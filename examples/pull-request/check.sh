#!/usr/bin/env bash
# Usage: check.sh GATE PULL-REQUEST MANIFESTS [OPTION-OF-PROPOSE...]
#        check.sh GATE PULL-REQUEST --closed
# Succeeds once the gate trusts every measured workload in the folder MANIFESTS. Until then it
# proposes them, and keeps their review in a comment on the pull request. Needs gh and jq.

set -euo pipefail
gate=$1 pull_request=$2 manifests=$3
note="pull request $pull_request"

# What an earlier push proposed must not be approved by mistake, or use up the quota.
withdraw_all_but() {
  verbatim gate status "$gate" --json |
    jq -r --arg id "$1" --arg note "$note" \
      'select(.type == "proposal" and .note == $note and .id != $id).id' |
    xargs -r -n 1 verbatim gate withdraw "$gate" || echo "not all could be withdrawn" >&2
}

if [[ $manifests == --closed ]]; then
  withdraw_all_but none
  exit
fi

# The pull request's author wrote these files, and a link could lead to this runner's keys.
if [[ -n $(find "$manifests" -type l -print -quit) ]]; then
  echo "a symbolic link is among the manifests" >&2
  exit 2
fi

answer=0
verbatim gate check "$gate" "$manifests" --allow-unmeasured || answer=$?
((answer == 1)) || exit "$answer"
id=$(verbatim gate propose "$gate" --all "$manifests" --keep-old --note "$note" "${@:4}")
withdraw_all_but "$id"

review=$(verbatim gate review "$gate" "$id" --markdown)
((${#review} < 60000)) || review="The review is too long for a comment."
# shellcheck disable=SC2016  # The backquotes are Markdown's.
printf '%s\n\nApprove it in your own clone: `verbatim gate approve DIR %s --key KEY`\n' \
  "$review" "$id" | gh pr comment "$pull_request" --body-file - --edit-last --create-if-none
exit 1
