# A nightly campaign for GitHub Actions. Copy it to .github/workflows/, and set the repository variable
# MLIR_PLUMB_REPOSITORY to the owner/name of the mlir-plumb that you use.
name: mlir-plumb

on:
  schedule:
    - cron: "17 1 * * *"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  fuzz:
    runs-on: ubuntu-latest
    container: debian:12
    timeout-minutes: 330
    steps:
      - run: apt-get update && apt-get install -y --no-install-recommends ca-certificates git make
      - uses: actions/checkout@v6
      - uses: actions/checkout@v6
        with:
          repository: ${{ vars.MLIR_PLUMB_REPOSITORY }}
          path: mlir-plumb
      - run: make -C mlir-plumb build
      # To test your own compiler, build it here, and add `--mlir build/bin/my-opt --passes "--my-pass"` below.
      - name: Fuzz, and fail on a fault that is not known
        run: |
          [ -f plumb-known.json ] || echo '[]' >plumb-known.json
          mlir-plumb/target/release/mlir-plumb fuzz --time 5h --seed "$GITHUB_RUN_NUMBER" \
            --known plumb-known.json --fail-on new
      - uses: actions/upload-artifact@v6
        if: always()
        with:
          name: plumb-out
          path: plumb-out
