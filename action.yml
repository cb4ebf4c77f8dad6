name: overlay-lint
description: Find method overwrites and override collisions in Julia packages and Cargo workspaces.
branding:
  icon: layers
  color: purple
inputs:
  paths:
    description: The folders to check together, one on each line.
    default: "."
  args:
    description: Further arguments, separated by spaces.
    default: -D warnings
runs:
  using: composite
  steps:
    - shell: bash
      # The inputs go through variables, so that nothing in them is run as a command.
      env:
        PATHS: ${{ inputs.paths }}
        ARGS: ${{ inputs.args }}
      run: |
        arguments=(--message-format github)
        set -o noglob
        for word in $ARGS; do arguments+=("$word"); done
        arguments+=(--)
        while IFS= read -r path; do
            if [ -n "$path" ]; then arguments+=("$path"); fi
        done <<<"$PATHS"
        sh "${GITHUB_ACTION_PATH//\\//}/packaging/run" "${arguments[@]}"
