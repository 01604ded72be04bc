# Builds each commit on up to eight runners. Copy it to .github/workflows/.
name: stack
on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

env:
  SHARDS: 8
  STACKBUILD_REMOTE_CACHE: ${{ vars.STACKBUILD_REMOTE_CACHE }}
  AWS_REGION: ${{ vars.AWS_REGION }}
  # The repository's secrets hold a key that can only read. The environment
  # cache-writer, which only main may use, has one that can write under the same names.
  AWS_ACCESS_KEY_ID: ${{ secrets.CACHE_KEY_ID }}
  AWS_SECRET_ACCESS_KEY: ${{ secrets.CACHE_SECRET }}
  WRITE: ${{ github.event_name == 'push' }}

jobs:
  plan:
    runs-on: ubuntu-24.04
    outputs:
      matrix: ${{ steps.plan.outputs.matrix }}
    steps:
      - uses: actions/checkout@v5
      - run: ./install-stackbuild
      - id: plan
        run: |
          matrix=$(stackbuild plan --locked --format github --machines "$SHARDS")
          echo "matrix=$matrix" >>"$GITHUB_OUTPUT"

  build:
    needs: plan
    if: fromJSON(needs.plan.outputs.matrix).include[0] != null
    runs-on: ubuntu-24.04
    environment: ${{ github.event_name == 'push' && 'cache-writer' || 'cache-reader' }}
    strategy:
      fail-fast: false
      matrix: ${{ fromJSON(needs.plan.outputs.matrix) }}
    steps:
      - uses: actions/checkout@v5
      - run: ./install-stackbuild
      - run: stackbuild run --locked --shard "$SHARD" --remote-cache-write="$WRITE" --out "$RUNNER_TEMP/shards/$INDEX"
        env:
          SHARD: ${{ matrix.shard }}
          INDEX: ${{ matrix.index }}
          AWS_ACCESS_KEY_ID: ${{ secrets.CACHE_KEY_ID }}
          AWS_SECRET_ACCESS_KEY: ${{ secrets.CACHE_SECRET }}
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: shard-${{ matrix.index }}
          path: ${{ runner.temp }}/shards

  merge:
    needs: [plan, build]
    if: ${{ !cancelled() && needs.plan.result == 'success' && needs.build.result != 'failure' }}
    runs-on: ubuntu-24.04
    environment: ${{ github.event_name == 'push' && 'cache-writer' || 'cache-reader' }}
    steps:
      - uses: actions/checkout@v5
      - run: ./install-stackbuild
      - uses: actions/download-artifact@v5
        with:
          pattern: shard-*
          merge-multiple: true
          path: ${{ runner.temp }}/shards
      - name: Take the other shards from the cache, and merge
        run: |
          for i in $(seq "$SHARDS"); do
            dir=$RUNNER_TEMP/shards/$i
            [ -d "$dir" ] || stackbuild run --locked --shard "$i/$SHARDS" --remote-cache-write="$WRITE" --out "$dir"
          done
          stackbuild merge --locked "$RUNNER_TEMP"/shards/*
        env:
          AWS_ACCESS_KEY_ID: ${{ secrets.CACHE_KEY_ID }}
          AWS_SECRET_ACCESS_KEY: ${{ secrets.CACHE_SECRET }}
      - uses: actions/upload-artifact@v4
        with:
          name: dist
          path: dist
