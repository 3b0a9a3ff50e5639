# A GitHub workflow that learns rules each week, reviews them in a pull request, and signs on merge.
# Copy it to .github/workflows/. docs/guides/team.md says what it needs.
name: scarc

on:
  schedule:
    - cron: "17 5 * * 1"
  workflow_dispatch:
  pull_request:
    paths: ["scars/**"]
  push:
    branches: [main]
    paths: ["scars/**"]

permissions: {}

concurrency: scarc-${{ github.event_name }}-${{ github.ref }}

defaults:
  run:
    shell: bash

env:
  PACKAGE: ${{ vars.SCARC_PACKAGE }} # what pip installs: a wheel's URL, or git+URL@COMMIT
  SCARC_TRUST: scars.trust
  TRACES: traces # add a step that fetches your agents' logs into this folder
  GIT_AUTHOR_NAME: scarc
  GIT_AUTHOR_EMAIL: scarc@example.invalid
  GIT_COMMITTER_NAME: scarc
  GIT_COMMITTER_EMAIL: scarc@example.invalid

jobs:
  learn:
    if: github.event_name == 'schedule' || github.event_name == 'workflow_dispatch'
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          # A request that is opened with the workflow's own token starts no review.
          token: ${{ secrets.SCARC_GITHUB_TOKEN }}
      - name: Install
        run: pipx install "$PACKAGE"
      - name: Learn, and open a pull request
        env:
          GH_TOKEN: ${{ secrets.SCARC_GITHUB_TOKEN }}
        run: |
          # An open request may hold a person's edits.
          [ -z "$(gh pr list --head scarc/learned --json number --jq '.[].number')" ] || exit 0
          scarc compile "$TRACES" --mode shadow
          git add scars
          if git diff --cached --quiet; then exit 0; fi
          git commit --message "Add learned rules, in shadow mode"
          git push --force origin HEAD:refs/heads/scarc/learned
          gh pr create --head scarc/learned --title "Add learned rules" \
            --body "These rules are in shadow mode. Delete a rule's mode line to enforce it."

  review:
    if: github.event_name == 'pull_request'
    runs-on: ubuntu-latest
    permissions:
      actions: read
      contents: read
      pull-requests: write
      security-events: write
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 2 # the merge, and the base that is its first parent
          persist-credentials: false
      - name: Install
        run: pipx install "$PACKAGE"
      - name: Check
        run: scarc check --sarif > "$RUNNER_TEMP/scarc.sarif"
      # A private repository needs code scanning for this step. Without it, drop it and --sarif.
      - uses: github/codeql-action/upload-sarif@v4
        if: ${{ !cancelled() }}
        with:
          sarif_file: ${{ runner.temp }}/scarc.sarif
      - name: Compare and replay
        run: |
          # The bundle and the trust file are the base's, which the request cannot change.
          git show HEAD^:scars.bundle > "$RUNNER_TEMP/base.bundle"
          git show "HEAD^:$SCARC_TRUST" > "$RUNNER_TEMP/base.trust"
          status=0
          {
            scarc diff "$RUNNER_TEMP/base.bundle" scars --trust "$RUNNER_TEMP/base.trust" --markdown || status=1
            scarc replay "$TRACES" --max-successes-blocked 0 --markdown || status=1
          } > "$RUNNER_TEMP/comment.md"
          cat "$RUNNER_TEMP/comment.md" >> "$GITHUB_STEP_SUMMARY"
          exit "$status"
      - name: Comment
        if: ${{ !cancelled() && !github.event.pull_request.head.repo.fork }}
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.number }}
        run: |
          [ -s "$RUNNER_TEMP/comment.md" ] || exit 0
          gh pr comment "$NUMBER" --edit-last --create-if-none --body-file "$RUNNER_TEMP/comment.md"

  sign:
    if: github.event_name == 'push'
    runs-on: ubuntu-latest
    environment: scarc-signing # holds the key, and is open to main alone
    steps:
      - uses: actions/checkout@v5
        with:
          ref: main # its tip, which has the newest bundle
          token: ${{ secrets.SCARC_GITHUB_TOKEN }}
      - name: Install
        run: pipx install "$PACKAGE"
      - name: Sign
        env:
          SCARC_KEY: ${{ secrets.SCARC_KEY }}
        run: |
          scarc sign
          git add scars.bundle
          if git diff --cached --quiet; then exit 0; fi
          git commit --message "Sign the rules"
          git push origin HEAD:main
