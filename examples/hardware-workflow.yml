# A sample GitHub Actions workflow: copy it to .github/workflows/. It has never been run.
# docs/guides/hardware.md says what the runner and the cluster need.
name: Hardware test

# Never on pull requests: they would run strangers' code with the cluster's credentials.
on:
  workflow_dispatch:
    inputs:
      expect-trim:
        description: Expect the stock agent's trim (an image without the shim)
        type: boolean
        default: false
  schedule:
    - cron: "17 3 * * *"

permissions: {}

jobs:
  probe:
    strategy:
      fail-fast: false
      matrix:
        tee: [snp, tdx]
    runs-on: [self-hosted, linux, "${{ matrix.tee }}"]
    timeout-minutes: 90
    steps:
      - name: Run the probe
        env:
          TEE: ${{ matrix.tee }}
          # A folder on the runner, with TEE/expect.json and TEE/collateral/.
          REFERENCE: ${{ vars.VERBATIM_REFERENCE }}
          EXPECT_TRIM: ${{ inputs.expect-trim }}
        # With exec, a cancellation reaches the script, which then deletes its pod.
        run: |
          flags=()
          if [[ $EXPECT_TRIM == true ]]; then flags+=(--expect-trim); fi
          exec verbatim-hardware-test --tee "$TEE" --output results \
            --expect "${REFERENCE:?}/$TEE/expect.json" \
            --collateral "$REFERENCE/$TEE/collateral" "${flags[@]}"

      - uses: actions/upload-artifact@b7c566a772e6b6bfb58ed0dc250532a479d7789f # v6.0.0
        if: always()
        with:
          name: hardware-${{ matrix.tee }}
          path: results/
