name: Review gate
description: Fails unless the change was reviewed. Installs git review-brief, checks out the project and runs the gate.

inputs:
  record:
    description: On the trunk, write the approvals that were counted into the ledger. Needs `contents` write.
    default: "false"
  token:
    description: Fetches the project and reads its pull requests.
    default: ${{ github.token }}

runs:
  using: composite
  steps:
    # The program is installed before the checkout, so that the change's files have no part in it.
    - id: release
      name: Take the program from its release
      shell: bash
      env:
        ADDRESS: ${{ github.server_url }}/${{ github.action_repository }}
        REF: ${{ github.action_ref }}
      run: |
        bin=$RUNNER_TEMP/review-brief/bin
        "$GITHUB_ACTION_PATH/install" download "$bin" "$ADDRESS" "$REF"
        echo "$bin" >> "$GITHUB_PATH"
        if [ ! -e "$bin/git-review-brief" ]; then
          key=$("$GITHUB_ACTION_PATH/install" key)
          echo "key=$key" >> "$GITHUB_OUTPUT"
        fi

    - id: cache
      if: steps.release.outputs.key != ''
      uses: actions/cache/restore@v5
      with:
        path: ${{ runner.temp }}/review-brief/bin
        key: ${{ steps.release.outputs.key }}

    - name: Build the program, if neither the release nor the cache had it
      shell: bash
      run: '"$GITHUB_ACTION_PATH/install" build "$RUNNER_TEMP/review-brief/bin"'

    # Saved here, since `actions/cache` saves only after a green job, and a gate is red until the review.
    - if: steps.release.outputs.key != '' && steps.cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@v5
      with:
        path: ${{ runner.temp }}/review-brief/bin
        key: ${{ steps.release.outputs.key }}

    - uses: actions/checkout@v5
      with:
        token: ${{ inputs.token }}

    - name: Run the gate
      shell: bash
      env:
        GH_TOKEN: ${{ inputs.token }}
        RECORD: ${{ inputs.record }}
      run: |
        case $RECORD in
        false) git review-brief gate ;;
        true) git review-brief gate --record ;;
        *) echo "::error::The input 'record' takes true or false." && exit 2 ;;
        esac
