# A sample GitHub Actions workflow: copy it to .github/workflows/. It has never been run on GitHub.
# docs/guides/gate-pull-requests.md says what the runner needs.
name: Gate

# This runs the base branch's workflow. The pull request's files are only ever read, by Verbatim.
on:
  pull_request_target:
    types: [opened, synchronize, reopened, closed]

permissions:
  contents: read
  pull-requests: write

concurrency: gate-${{ github.event.number }}

jobs:
  approved:
    runs-on: [self-hosted, linux]
    timeout-minutes: 15
    steps:
      - name: Check the manifests against the gate
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
          NUMBER: ${{ github.event.number }}
          ACTION: ${{ github.event.action }}
          COMMIT: ${{ github.event.pull_request.head.sha }}
          GATE_URL: ${{ vars.VERBATIM_GATE_URL }}
          GATE_PIN: ${{ vars.VERBATIM_GATE_PIN }}
        run: |
          cd "$(mktemp -d -p "$RUNNER_TEMP")"
          check=(bash /usr/share/doc/verbatim/examples/pull-request/check.sh gate "$NUMBER")
          verbatim gate clone "$GATE_URL" gate --pin "$GATE_PIN"
          if [[ $ACTION == closed ]]; then exec "${check[@]}" --closed; fi
          gh repo clone "$GH_REPO" source -- --no-checkout --config core.symlinks=false
          git -C source fetch origin "$COMMIT"
          git -C source checkout "$COMMIT" -- deploy
          "${check[@]}" source/deploy
