#!/usr/bin/env bash
# Usage: check.sh GATE MANIFESTS PULL-REQUEST
# Succeeds once the gate trusts every measured workload in the folder MANIFESTS. Until then it
# proposes them, and keeps their review in a comment on the pull request. Needs gh and jq.

set -euo pipefail
gate=$1 manifests=$2 pull_request=$3
note="pull request $pull_request"

# The pull request's author wrote these files, and a link could lead to this runner's keys.
if [[ -n $(find "$manifests" -type l -print -quit) ]]; then
  echo "a symbolic link is among the manifests" >&2
  exit 2
fi

verbatim gate check "$gate" "$manifests" --allow-unmeasured && exit || (($? == 1)) || exit 2
id=$(verbatim gate propose "$gate" --all "$manifests" --keep-old --note "$note")

# What an earlier push proposed must not be approved by mistake, or use up the quota.
verbatim gate status "$gate" --json |
  jq -rs --arg id "$id" --arg note "$note" 'map(select(.type == "proposal")) |
    (.[] | select(.id == $id).proposer) as $me |
    .[] | select(.proposer == $me and .note == $note and .id != $id).id' |
  xargs -r -n 1 verbatim gate withdraw "$gate"

review=$(verbatim gate review "$gate" "$id" --markdown)
((${#review} < 60000)) || review="The review is too long for a comment."
# shellcheck disable=SC2016  # The backquotes are Markdown's.
printf '%s\n\nApprove it in your own clone: `verbatim gate approve DIR %s --key KEY`\n' \
  "$review" "$id" | gh pr comment "$pull_request" --body-file - --edit-last --create-if-none
exit 1
