#!/usr/bin/env bash
# Publishes each package in a folder from `cargo xtask dist` that the registry lacks, so it can be run again.
#
# npm tries trusted publishing first, which cannot create a package. Then it uses NPM_TOKEN if that is set, and
# otherwise your own `npm login`.
set -euo pipefail
folder=$(cd "${1:?usage: publish-npm.sh FOLDER}" && pwd)

if [ -n "${NPM_TOKEN:-}" ]; then
  npm_config_registry=$(npm config get registry)
  npm_config_userconfig=$(mktemp)
  export npm_config_registry npm_config_userconfig
  trap 'rm "$npm_config_userconfig"' EXIT
  address=${npm_config_registry#*:}
  # npm expands the variable, so the token is in no file.
  echo "${address%/}/:_authToken=\${NPM_TOKEN}" > "$npm_config_userconfig"
fi

# The binaries go first: the plugin is useless without them.
for package in "$folder"/planrail-[a-z]*.tgz "$folder"/planrail-[0-9]*.tgz; do
  id=$(tar -xzOf "$package" package/package.json | node --print 'const { name, version } = JSON.parse(fs.readFileSync(0)); name + "@" + version')
  if [ -n "$(npm view "$id" version --prefer-online 2> /dev/null)" ]; then
    echo "$id is already published"
    continue
  fi
  tag=latest
  if [[ ${id#*@} == *-* ]]; then tag=next; fi
  npm publish "$package" --access public --tag "$tag" || {
    echo "$id was not published. A package that is new needs NPM_TOKEN or \`npm login\`: see docs/development.md." >&2
    exit 1
  }
done
