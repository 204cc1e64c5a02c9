- id: base-copy
  name: Take Cadastre from the base, so that nothing of the change is run
  shell: bash
  env:
    BASE: ${{ github.event.pull_request.base.sha || github.event.merge_group.base_sha || github.sha }}
    TOKEN: ${{ github.token }}
  run: |
    if ! git cat-file -e "$BASE" 2>/dev/null; then
      key=http.$GITHUB_SERVER_URL/.extraheader
      HEADER="Authorization: Basic $(printf 'x-access-token:%s' "$TOKEN" | base64 | tr -d '\n')" \
        git -c "$key=" --config-env="$key=HEADER" fetch --quiet --no-tags --no-recurse-submodules --depth=1 \
        "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" "$BASE"
    fi
    copy=$(git ls-tree "$BASE" .github/actions/cadastre)
    if [ -n "$copy" ]; then
      git restore --source="$BASE" .github/actions/cadastre
    else
      echo '::notice::The base has no copy of Cadastre yet, so the copy that this change brings is run.'
    fi
