# A gate for the pull requests of a pass plugin, for GitHub Actions. Copy it to .github/workflows/, fill in `env`, and set
# the repository variable MLIR_PLUMB_REPOSITORY to the owner/name of the mlir-plumb that you use.
name: mlir-plumb gate

on: pull_request

permissions:
  contents: read

env:
  # A command that builds the plugin in a checkout, and where it puts it.
  BUILD: make
  PLUGIN: build/MyPass.so
  PASSES: --my-pass
  TESTS: test

jobs:
  gate:
    runs-on: ubuntu-latest
    container: debian:12
    timeout-minutes: 45
    steps:
      - run: apt-get update && apt-get install -y --no-install-recommends ca-certificates git make
      - uses: actions/checkout@v6
        with:
          path: new
      - uses: actions/checkout@v6
        with:
          ref: ${{ github.event.pull_request.base.sha }}
          path: old
      - uses: actions/checkout@v6
        with:
          repository: ${{ vars.MLIR_PLUMB_REPOSITORY }}
          path: mlir-plumb
      - run: make -C mlir-plumb build
      - name: Build the plugin with and without the change
        run: for side in old new; do (cd "$side" && sh -c "$BUILD") || exit; done
      - name: Fuzz, and fail on a fault that the change has brought
        run: |
          mlir-plumb/target/release/mlir-plumb fuzz --time 5m --require-change --corpus "new/$TESTS" \
            --load-pass-plugin "new/$PLUGIN" --against "old/$PLUGIN" --passes "$PASSES"
      - uses: actions/upload-artifact@v6
        if: failure()
        with:
          name: plumb-out
          path: plumb-out
