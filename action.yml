name: Sideeye
description: Test whether a program's files survive a kill, a power cut, a full disk and other faults.
branding:
  icon: eye
  color: orange

inputs:
  args:
    description: >-
      What follows "sideeye", such as "explore tests/crash". Quotes group words, and nothing is expanded.
      Without it, Sideeye is only installed and put on PATH.
    default: ""
  working-directory:
    description: Where Sideeye runs.
    default: .

outputs:
  exit-code:
    description: Sideeye's exit status. It is 0 for PASS, 1 for FAIL, 2 for UNKNOWN and 3 for SETUP ERROR.
    value: ${{ steps.run.outputs.exit-code }}

runs:
  using: composite
  steps:
    - name: Install Sideeye
      shell: bash
      run: |
        root=$(mktemp -d "$RUNNER_TEMP/sideeye.XXXXXX")
        PATH=$PATH:$root/bin "$GITHUB_ACTION_PATH/tools/install.sh" "$root"
        echo "$root/bin" >> "$GITHUB_PATH"
    - name: Run Sideeye
      id: run
      if: inputs.args != ''
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      # Through a variable, so that an input never becomes shell text. xargs splits it, and expands nothing.
      env:
        SIDEEYE_ACTION_ARGS: ${{ inputs.args }}
      run: |
        list=$(mktemp "$RUNNER_TEMP/sideeye-args.XXXXXX") words=() status=0
        if xargs printf '%s\0' <<< "$SIDEEYE_ACTION_ARGS" > "$list"; then
          while IFS= read -r -d '' word; do words+=("$word"); done < "$list"
          sideeye "${words[@]}" || status=$?
        else
          echo "::error::The input args has a quote that is not closed on its line."
          status=3
        fi
        echo "exit-code=$status" >> "$GITHUB_OUTPUT"
        exit "$status"
