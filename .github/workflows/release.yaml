name: Release

# Releases the version in package.json. Its tag is a child of main's head that adds the bundle, so main never holds one.
on:
  workflow_dispatch:

permissions: {}

concurrency:
  group: release

jobs:
  release:
    name: Build and tag
    if: github.ref_name == github.event.repository.default_branch
    runs-on: ubuntu-latest
    timeout-minutes: 15
    permissions:
      contents: write # Pushes the tags and publishes the release.
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: actions/setup-node@820762786026740c76f36085b0efc47a31fe5020 # v7.0.0
        with:
          node-version: 24
          package-manager-cache: false
      - name: Build the bundle and the package
        run: npm run setup && npm pack
      - name: Tag the bundle and publish the release
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          version=v$(node --print 'require("./package.json").version')
          git checkout --quiet --detach
          git add --force dist
          git -c user.name='github-actions[bot]' -c user.email='41898282+github-actions[bot]@users.noreply.github.com' \
            commit --quiet --message "Release $version"
          gh auth setup-git
          # The major tag moves. A version's tag never does, so releasing it twice fails here and changes nothing.
          git push --atomic origin "HEAD:refs/tags/$version" "+HEAD:refs/tags/${version%%.*}"
          gh release create "$version" cadastre-*.tgz --verify-tag --generate-notes
