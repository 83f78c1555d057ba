import { existsSync, lstatSync, mkdirSync, realpathSync, unlinkSync } from 'node:fs';
import { join } from 'node:path';
import { build, install, ROOT } from './workspace.mjs';

/**
 * To prepare a git URL, `npm install -g` runs a second npm in a temporary clone. That one inherits "global", so it
 * installs no dependencies and links the package's final folder to the clone, which is deleted afterwards. This puts a
 * real folder back. `bundleDependencies` in package.json makes npm finish here before it unpacks anything else there.
 */
function undoGlobalLink() {
  const { _PACOTE_NO_PREPARE_: preparingGitUrl, npm_config_global_prefix: prefix } = process.env;
  if (!preparingGitUrl || !prefix) return;
  const folder = join(prefix, 'lib/node_modules/ballast');
  if (!existsSync(folder) || !lstatSync(folder).isSymbolicLink() || realpathSync(folder) !== realpathSync(ROOT)) return;
  unlinkSync(folder);
  mkdirSync(folder);
}

// This is also `prepare`.
undoGlobalLink();
if (!existsSync(join(ROOT, 'node_modules/.bin/turbo'))) install();
build();
